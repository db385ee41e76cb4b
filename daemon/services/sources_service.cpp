#include "daemon/services/sources_service.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/version.h"

namespace qeep {
namespace {

using varlink::Answer;
using varlink::Call;
using varlink::Json;

constexpr std::string_view kSourcesDescription = R"(# The operator's hold on the sources.
interface io.qeep.Sources

# Runs the start-up test on fresh samples. For root and the daemon's user.
method Test(name: string) -> (name: string, passed: bool, state: string, reason: string)

# Clears a failure or a quarantine, opens the source anew and tests it. For the same users.
method Reset(name: string) -> (name: string, passed: bool, state: string, reason: string)

# Reads the configuration again. If it is bad, nothing changes. For the same users.
method Reload() -> (warnings: []string)

type Alarm (time: int, test: string, description: string)
type Assessment (time: int, samples: int, h_assessed: float)

type History (
  # As in io.qeep.Entropy.GetStatus.
  status: object,
  # Oldest first. Times are seconds since 1970.
  alarms: []Alarm,
  assessments: []Assessment,
  # The latest assessment's estimates, named as by qeep assess, with shares and autocorrelation.
  latest: ?object
)

# Figures about each source, and never its samples.
method GetReport() -> (version: string, time: int, sources: []History)

error NoSuchSource (reason: string)
error InvalidConfiguration (reason: string)
)";

Json or_null(std::optional<std::uint64_t> number) { return number ? Json(*number) : Json{}; }

Json source_status(const FeedThread& feed, const FeedStatus& status) {
  const SourceConfig& config = feed.config();
  const auto& assessments = status.history->assessments;
  const InletCounts counts = feed.counts();
  return {{"name", config.name},
          {"kind", config.kind},
          {"state", name_of(status.state)},
          {"reason", status.reason},
          {"samples_read", status.samples_read},
          {"bits_credited", counts.bits_credited},
          {"alarms", status.history->alarms_raised},
          {"place", config.settings.place()},
          {"bits", config.encoding.bits},
          {"claim", status.claim.is_zero() ? Json{} : Json(status.claim.bits())},
          {"assessed", assessments.empty() ? Json{} : Json(assessments.back().h_assessed)},
          {"assessed_at", assessments.empty() ? Json{} : Json(assessments.back().time)},
          {"entropy", status.credit.bits()},
          {"credit", config.credit},
          {"required", config.required},
          {"seeds", counts.seeds},
          {"reads", status.reads},
          {"reader", status.facts.reader.empty() ? Json{} : Json(status.facts.reader)},
          {"bytes_left", or_null(status.facts.bytes_left)},
          {"samples_left", or_null(status.facts.samples_left)},
          {"requests_left", or_null(status.facts.requests_left)}};
}

void report_sources(const Feeds& feeds, Json& status) {
  bool plain = false;
  for (const auto& feed : feeds.all()) {
    plain |= status["sources"].emplace_back(source_status(*feed, feed->status())).at("reader") ==
             "plain";
  }
  if (plain) status["warnings"].push_back("io_uring is blocked, so plain reader threads took over");
}

Json source_history(const FeedThread& feed) {
  const FeedStatus status = feed.status();
  const Json latest = Json::parse(status.history->latest_figures, nullptr, false);
  Json history{{"status", source_status(feed, status)},
               {"alarms", Json::array()},
               {"assessments", Json::array()},
               {"latest", latest.is_object() ? latest : Json{}}};
  for (const auto& [time, test, description] : status.history->alarms) {
    history["alarms"].push_back({{"time", time}, {"test", test}, {"description", description}});
  }
  for (const AssessmentEntry& entry : status.history->assessments) {
    history["assessments"].push_back(
        {{"time", entry.time}, {"samples", entry.samples}, {"h_assessed", entry.h_assessed}});
  }
  return history;
}

void get_report(Call& call, const Feeds& feeds) {
  Json sources = Json::array();
  for (const auto& feed : feeds.all()) sources.push_back(source_history(*feed));
  const Answer answer =
      Answer::success({{"version", version()}, {"time", unix_time()}, {"sources", sources}});
  call.answer(call.connection().has_room(answer.text().size()) ? answer : Answer::over_allowance());
}

void reload_configuration(Call& call, const Reload& reload) {
  if (!call.peer().is_admin()) {
    call.answer(Answer::permission_denied("only root and the daemon's user reload it"));
    return;
  }
  const auto warnings = reload();
  call.answer(
      warnings ? Answer::success({{"warnings", *warnings}})
               : Answer::refusal("io.qeep.Sources.InvalidConfiguration", warnings.error().message));
}

using Operation = void (Feed::*)(OnDemandTest::Done, Moment);

void operate(Call& call, EventLoop& loop, const Feeds& feeds, Operation operation) {
  if (!call.peer().is_admin()) {
    call.answer(Answer::permission_denied("only root and the daemon's user test or reset sources"));
    return;
  }
  const auto& name = call.get<std::string>("name");
  FeedThread* feed = feeds.find(name);
  if (feed == nullptr) {
    call.answer(Answer::refusal("io.qeep.Sources.NoSuchSource",
                                fmt::format("there is no source '{}'; qeep status lists them",
                                            printable(name.substr(0, 64)))));
    return;
  }
  const auto done = [&loop, name, late = call.defer(Order::kBarrier, 0)](TestVerdict verdict,
                                                                         const FeedStatus& status) {
    const Answer answer = Answer::success({{"name", name},
                                           {"passed", verdict == TestVerdict::kPassed},
                                           {"state", name_of(status.state)},
                                           {"reason", status.reason}});
    loop.post([late, answer] { late.give(answer); });
  };
  feed->post([operation, done](Feed& running) { (running.*operation)(done, Moment::now()); });
}

}  // namespace

void add_sources_service(varlink::Registry& registry, EventLoop& loop, Feeds& feeds,
                         StatusBoard& board, const Reload& reload) {
  board.add([&](Json& status) { report_sources(feeds, status); });
  registry.add(kSourcesDescription,
               {{"Test", [&](Call& call) { operate(call, loop, feeds, &Feed::test); }},
                {"Reset", [&](Call& call) { operate(call, loop, feeds, &Feed::reset); }},
                {"Reload", [reload](Call& call) { reload_configuration(call, reload); }},
                {"GetReport", [&](Call& call) { get_report(call, feeds); }}});
}

}  // namespace qeep
