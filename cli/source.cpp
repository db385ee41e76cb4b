#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/daemon_call.h"
#include "cli/output.h"

namespace qeep::cli {
namespace {

Result<Verdict> run_source(const Globals& globals, const char* method, const std::string& name) {
  const Json reply = QEEP_TRY(call_daemon(globals, method, {{"name", name}}));
  const bool passed = reply.at("passed");
  const auto reason = reply.at("reason").get<std::string>();
  const std::string line =
      fmt::format("{} {} the start-up test and is {}{}", name, passed ? "passed" : "did not pass",
                  reply.at("state").get<std::string>(), reason.empty() ? "" : ": " + reason);
  QEEP_TRY(globals.json ? print_json(reply) : print(printable(line) + '\n'));
  return passed ? Verdict::kDone : Verdict::kNegative;
}

void add_source_verb(Command command, const char* method) {
  const auto name = std::make_shared<std::string>();
  command.add("name", "NAME", *name, "The source, as qeep status lists it").required();
  command.run([=](const Globals& globals) { return run_source(globals, method, *name); });
}

}  // namespace

void add_source(Command root) {
  const Command source = root.subcommand("source", "Test or reset a source");
  add_source_verb(source.subcommand("test", "Run the start-up test on fresh samples"),
                  "io.qeep.Sources.Test");
  add_source_verb(source.subcommand("reset", "Clear a failure or quarantine, and test again"),
                  "io.qeep.Sources.Reset");
}

}  // namespace qeep::cli
