// qeep beacon identity, propose, approve, reject and status.
#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>
#include <thread>

#include "base/text.h"
#include "cli/beacon.h"
#include "cli/daemon_call.h"
#include "cli/output.h"

namespace qeep::cli {
namespace {

struct CeremonyOptions {
  std::vector<std::string> members;
  std::optional<std::uint64_t> threshold;
  std::optional<double> period;
  std::optional<std::string> genesis;
  std::string id;
  bool force = false;
};

// A daemon that has just started may still be opening its state.
Result<Json> settled_status(const Globals& globals) {
  for (int tries = 0;; ++tries) {
    Json status = QEEP_TRY(call_daemon(globals, "io.qeep.Beacon.GetStatus", {}));
    if (status.at("step") != "starting" || tries == 40) return status;
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
  }
}

std::string words_at(const Json& object, const char* field) {
  return printable(object.at(field).get<std::string>());
}

std::string member_lines(const Json& group, const Json& own, const Json& marked, const char* mark) {
  std::string text = fmt::format("  Threshold {} of {}\n", group.at("threshold").get<int>(),
                                 group.at("members").size());
  for (const Json& member : group.at("members")) {
    text += fmt::format("  Member    {}{}{}\n", member.get<std::string>(),
                        member == own ? "  this one" : "",
                        std::count(marked.begin(), marked.end(), member) != 0 ? mark : "");
  }
  return text;
}

std::string proposal_lines(const Json& proposal, const Json& own) {
  const auto milliseconds = [&](const char* field) {
    return proposal.at(field).get<std::int64_t>();
  };
  return fmt::format(
      "\n{:12}{}\n  Id        {}{}\n  Rounds    every {} s, from {}\n{}  Step      {}: {}\n",
      proposal.at("resharing") ? "Resharing" : "Proposal", words_at(proposal, "proposal"),
      proposal.at("id").is_null() ? "not known yet" : words_at(proposal, "id"),
      proposal.at("approved") ? "  approved" : "",
      static_cast<double>(milliseconds("period_ms")) / 1000,
      format_time(milliseconds("genesis_ms") / 1000),
      member_lines(proposal, own, proposal.at("waiting_for"), "  awaited"),
      words_at(proposal, "step"), words_at(proposal, "summary"));
}

std::string beacon_status_text(const Json& status) {
  const Json& own = status.at("identity");
  std::string text =
      fmt::format("Beacon      {}\nIdentity    {}\nStep        {}: {}\n", words_at(status, "name"),
                  own.is_null() ? "-" : words_at(status, "identity"), words_at(status, "step"),
                  words_at(status, "summary"));
  for (const Json& problem : status.at("problems")) {
    text += fmt::format("Problem     {}\n", printable(problem.get<std::string>()));
  }
  for (const Json& cheat : status.at("cheats")) {
    text +=
        fmt::format("Cheat       {}: {}\n", words_at(cheat, "identity"), words_at(cheat, "deed"));
  }
  if (const Json& group = status.at("group"); !group.is_null()) {
    text += fmt::format("\nGroup       {}\n  Key       {}\n{}", words_at(group, "id"),
                        words_at(group, "public_key"),
                        member_lines(group, own, status.at("absent"), "  absent"));
  }
  for (const Json& proposal : status.at("proposals")) text += proposal_lines(proposal, own);
  return text;
}

Result<Verdict> run_beacon_status(const Globals& globals, const CeremonyOptions& /*options*/) {
  const Json status = QEEP_TRY(settled_status(globals));
  QEEP_TRY(globals.json ? print_json(status) : print(beacon_status_text(status)));
  const bool well = status.at("step") != "stalled" && status.at("step") != "failed" &&
                    status.at("problems").empty();
  return well ? Verdict::kDone : Verdict::kNegative;
}

Result<Verdict> run_identity(const Globals& globals, const CeremonyOptions& /*options*/) {
  const Json status = QEEP_TRY(settled_status(globals));
  if (status.at("identity").is_null()) {
    return unavailable("the beacon has not started: {}", words_at(status, "summary"));
  }
  QEEP_TRY(globals.json ? print_json({{"identity", status.at("identity")}})
                        : print(words_at(status, "identity") + '\n'));
  return Verdict::kDone;
}

Result<std::int64_t> genesis_seconds(const std::string& text) {
  std::uint32_t seconds = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, seconds);
  if (parsed.ec == std::errc{} && parsed.ptr == end) return seconds;
  std::tm parts{};
  // Printing it again refuses such dates as the 31st of February.
  if (strptime(text.c_str(), "%Y-%m-%dT%H:%M:%SZ", &parts) != nullptr &&
      format_time(timegm(&parts)) == text) {
    return timegm(&parts);
  }
  return bad_input("--genesis is a time in UTC such as {}, or seconds since 1970",
                   format_time(unix_time()));
}

// Identities may come split by spaces, commas or line ends, as they were pasted.
std::string member_list(const std::vector<std::string>& words) {
  std::string all = fmt::to_string(fmt::join(words, " "));
  std::ranges::replace_if(all, [](char c) { return c == ',' || c == ';'; }, ' ');
  std::istringstream stream{all};
  const std::vector<std::string> members{std::istream_iterator<std::string>{stream}, {}};
  return fmt::to_string(fmt::join(members, ","));
}

Result<Verdict> run_propose(const Globals& globals, const CeremonyOptions& options) {
  Json terms{{"members", member_list(options.members)}, {"threshold", or_null(options.threshold)}};
  if (options.period) {
    terms["period_ms"] = std::llround(std::clamp(*options.period, 0.0, 1e9) * 1000);
  }
  if (options.genesis) terms["genesis_ms"] = 1000 * QEEP_TRY(genesis_seconds(*options.genesis));
  const Json reply = QEEP_TRY(call_daemon(globals, "io.qeep.Beacon.Propose", terms));
  QEEP_TRY(globals.json ? print_json(reply)
                        : print(fmt::format("Proposed {}\nOnce every member has been online, qeep "
                                            "beacon status shows the id to compare and approve.\n",
                                            words_at(reply, "proposal"))));
  return Verdict::kDone;
}

Result<Verdict> decide(const Globals& globals, const char* method, const Json& choice,
                       const char* done) {
  const Json reply = QEEP_TRY(call_daemon(globals, method, choice));
  QEEP_TRY(globals.json ? print_json(reply)
                        : print(fmt::format("{} {}\n", done, words_at(choice, "id"))));
  return Verdict::kDone;
}

Result<Verdict> run_approve(const Globals& globals, const CeremonyOptions& options) {
  return decide(globals, "io.qeep.Beacon.Approve", {{"id", options.id}}, "Approved");
}

Result<Verdict> run_reject(const Globals& globals, const CeremonyOptions& options) {
  return decide(globals, "io.qeep.Beacon.Reject", {{"id", options.id}, {"force", options.force}},
                "Rejected");
}

}  // namespace

void add_beacon_ceremony(Command beacon) {
  const auto options = std::make_shared<CeremonyOptions>();
  const auto verb = [&](const char* name, const char* help, auto* action) {
    const Command command = beacon.subcommand(name, help);
    command.run([=](const Globals& globals) { return action(globals, *options); });
    return command;
  };
  verb("identity", "Print this member's identity, to give to the others", run_identity);
  const Command propose =
      verb("propose", "Propose a group; with one already, propose to reshare its key", run_propose);
  propose.add("members", "IDENTITY", options->members, "Every member's identity").required();
  propose.add("--threshold", "T", options->threshold, "How many it takes (more than half)");
  propose.add("--period", "SECONDS", options->period, "Between rounds, from 0.25 (30)");
  propose.add("--genesis", "TIME", options->genesis, "When round 1 is due (now)");
  verb("approve", "Take part, once every operator has the same id", run_approve)
      .add("id", "ID", options->id, "The id that you have compared")
      .required();
  const Command reject =
      verb("reject", "Drop a proposal, and this member's key for it", run_reject);
  reject.add("id", "ID", options->id, "The proposal, or its id").required();
  reject.flag("--force", options->force, "Even if this member may lose a share by it");
  verb("status", "Show the step, and whom it waits for; exit 1 if unwell", run_beacon_status);
}

}  // namespace qeep::cli
