#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/daemon_call.h"
#include "cli/output.h"

namespace qeep::cli {
namespace {

Result<Verdict> run_reload(const Globals& globals) {
  const Json reply = QEEP_TRY(call_daemon(globals, "io.qeep.Sources.Reload", {}));
  std::string text = "The configuration is reloaded.\n";
  for (const Json& warning : reply.at("warnings")) {
    text += fmt::format("Warning: {}\n", printable(warning.get<std::string>()));
  }
  QEEP_TRY(globals.json ? print_json(reply) : print(text));
  return Verdict::kDone;
}

}  // namespace

void add_reload(Command root) {
  root.subcommand("reload", "Have the daemon read its configuration again").run(run_reload);
}

}  // namespace qeep::cli
