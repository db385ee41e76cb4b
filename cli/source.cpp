
#include "base/text.h"
#include "cli/commands.h"
#include "cli/daemon_call.h"
#include "cli/output.h"
#include "protocol/sources.h"

namespace qeep::cli {
namespace {

template <typename M>
Result<Verdict> run_source(const Globals& globals, const std::string& name) {
  const protocol::TestResult reply = QEEP_TRY(call_daemon(globals, M{name}));
  const std::string line = fmt::format(
      "{} {} the start-up test and is {}{}", name, reply.passed ? "passed" : "did not pass",
      name_of(reply.state), reply.reason.empty() ? "" : ": " + reply.reason);
  QEEP_TRY(print_either(globals, reply, printable(line) + '\n'));
  return reply.passed ? Verdict::kDone : Verdict::kNegative;
}

template <typename M>
void add_source_verb(Command command) {
  const auto name = std::make_shared<std::string>();
  command.add("name", "NAME", *name, "The source, as qeep status lists it").required();
  command.run([=](const Globals& globals) { return run_source<M>(globals, *name); });
}

}  // namespace

void add_source(Command root) {
  const Command source = root.subcommand("source", "Test or reset a source");
  add_source_verb<protocol::TestSource>(
      source.subcommand("test", "Run the start-up test on fresh samples"));
  add_source_verb<protocol::ResetSource>(
      source.subcommand("reset", "Clear a failure or quarantine, and test again"));
}

}  // namespace qeep::cli
