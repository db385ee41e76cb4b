// qeep beacon: the commands for rounds. Those for ceremonies and for verifying are beside it.
#include "cli/beacon.h"

#include <nlohmann/json.hpp>
#include <thread>

#include "base/protocol.h"
#include "base/text.h"
#include "beacon/messages.h"
#include "cli/commands.h"
#include "cli/daemon_call.h"
#include "cli/input_options.h"
#include "cli/output.h"

namespace qeep::cli {
namespace {

struct RoundOptions {
  std::optional<std::uint64_t> round, count;
  std::optional<double> timeout;
  std::optional<std::string> output;
  InputOptions input;
};

// The daemon may wait this long before it answers.
Result<Json> call_and_wait(const Globals& globals, const char* method, Json parameters,
                           std::chrono::milliseconds wait, std::string* error_name = nullptr) {
  auto socket = QEEP_TRY(client::Socket::connect(client::find_socket(globals.socket),
                                                 client::Socket::kPatience + wait));
  parameters["timeout_ms"] = wait.count();
  return client::call(socket, method, parameters, error_name);
}

Result<Verdict> run_get(const Globals& globals, const RoundOptions& options) {
  const auto wait = QEEP_TRY(timeout_of(options.timeout, {}));
  const Json round = QEEP_TRY(
      call_and_wait(globals, "io.qeep.Beacon.GetRound", {{"round", or_null(options.round)}}, wait));
  const auto field = [&](const char* name) { return round.at(name).get<std::string>(); };
  const std::string text = fmt::format("Round       {}\nDue         {}\nInput       {}\n{}",
                                       round.at("round").get<std::uint64_t>(),
                                       format_time(round.at("time_ms").get<std::int64_t>() / 1000),
                                       field("input"), proof_text(round));
  QEEP_TRY(globals.json ? print_json(round) : print(text));
  return Verdict::kDone;
}

// Once it has begun, it outlasts a restart of the daemon, and leaves no round out.
Result<Verdict> run_watch(const Globals& globals, const RoundOptions& options) {
  std::optional<std::uint64_t> next = options.round;
  bool begun = false;
  for (std::uint64_t left = options.count.value_or(UINT64_MAX); left > 0;) {
    std::string refusal;
    const Result<Json> round =
        call_and_wait(globals, "io.qeep.Beacon.GetRound", {{"round", or_null(next)}},
                      std::chrono::seconds{begun ? 60 : 0}, &refusal);
    const bool passing = refusal.empty() ? begun : refusal.ends_with(".NotYet");
    if (!round && !passing) return round.error();
    begun = true;
    if (!round) {
      std::this_thread::sleep_for(std::chrono::milliseconds{100});
      continue;
    }
    const auto number = round->at("round").get<std::uint64_t>();
    QEEP_TRY(globals.json
                 ? print_json(*round)
                 : print(fmt::format("{}  {}\n", number, round->at("output").get<std::string>())));
    next = number + 1;
    --left;
  }
  return Verdict::kDone;
}

Result<Verdict> run_evaluate(const Globals& globals, const RoundOptions& options) {
  QEEP_TRY(options.input.check({}));
  const Bytes input = QEEP_TRY(options.input.load(beacon::kMaxBeaconInput));
  const auto wait = QEEP_TRY(timeout_of(options.timeout, kDefaultWait));
  const Json reply =
      QEEP_TRY(call_and_wait(globals, "io.qeep.Beacon.Evaluate", {{"input", to_hex(input)}}, wait));
  QEEP_TRY(globals.json ? print_json(reply) : print(proof_text(reply)));
  return Verdict::kDone;
}

Result<Verdict> run_info(const Globals& globals, const RoundOptions& /*options*/) {
  const Json info = QEEP_TRY(call_daemon(globals, "io.qeep.Beacon.GetInfo", {}));
  QEEP_TRY(print_json(info));
  return Verdict::kDone;
}

Result<Verdict> run_record_export(const Globals& globals, const RoundOptions& options) {
  client::Socket socket = QEEP_TRY(connect_to_daemon(globals));
  Json messages = Json::array();
  for (Json first, page; page.is_null() || messages.size() < page.at("total");) {
    page = QEEP_TRY(client::call(socket, "io.qeep.Beacon.GetRecord", {{"first", messages.size()}}));
    if (first.is_null()) first = page;
    if (page.at("group") != first.at("group")) {
      return unavailable("the group was reshared meanwhile; run this again");
    }
    messages.insert(messages.end(), page.at("messages").begin(), page.at("messages").end());
  }
  QEEP_TRY(write_whole(options.output, bytes_of(Json{{"messages", messages}}.dump() + '\n'), 0644));
  return Verdict::kDone;
}

}  // namespace

void add_beacon(Command root) {
  const Command beacon =
      root.subcommand("beacon", "Hold a key with other daemons, and draw rounds (not audited)");
  beacon.footer("The protocol is made of published parts, but has had no outside audit.");
  add_beacon_ceremony(beacon);

  const auto options = std::make_shared<RoundOptions>();
  const auto verb = [&](const char* name, const char* help, auto* action) {
    const Command command = beacon.subcommand(name, help);
    command.run([=](const Globals& globals) { return action(globals, *options); });
    return command;
  };
  const Command get = verb("get", "Print a round, or the latest", run_get);
  get.add("round", "ROUND", options->round, "Its number, from 1");
  get.add("--timeout", "SECONDS", options->timeout, "How long to wait for it (0)");
  const Command watch = verb("watch", "Print each round as it comes", run_watch);
  watch.add("--from", "ROUND", options->round, "The first to print (the latest)");
  watch.add("--count", "N", options->count, "Stop after N rounds");
  const Command evaluate = verb("evaluate", "Have the group prove an input", run_evaluate);
  options->input.declare(evaluate);
  evaluate.add("--timeout", "SECONDS", options->timeout, "How long to wait for the group (10)");
  verb("info", "Print the public key and the schedule, as JSON", run_info);
  verb("export", "Print the signed record of the group's ceremonies, as JSON", run_record_export)
      .add("-o,--output", "FILE", options->output, "Write to this file");
  add_beacon_verify(beacon);
}

}  // namespace qeep::cli
