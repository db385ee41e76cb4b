#include "daemon/services/sources_service.h"

#include <nlohmann/json.hpp>

#include "base/text.h"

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

error NoSuchSource (reason: string)
)";

Json or_null(std::optional<std::uint64_t> number) { return number ? Json(*number) : Json{}; }

Json source_status(const FeedThread& feed) {
  const SourceConfig& config = feed.config();
  const FeedStatus status = feed.status();
  const InletCounts counts = feed.counts();
  return {{"name", config.name},
          {"kind", name_of(config.kind)},
          {"state", name_of(status.state)},
          {"reason", status.reason},
          {"samples_read", status.samples_read},
          {"bits_credited", counts.bits_credited},
          {"alarms", status.alarms},
          {"place", config.place()},
          {"bits", config.encoding.bits},
          {"entropy", config.entropy_millibits / 1000.0},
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
    plain |= status["sources"].emplace_back(source_status(*feed)).at("reader") == "plain";
  }
  if (plain) status["warnings"].push_back("io_uring is blocked, so plain reader threads took over");
}

using Operation = void (Feed::*)(Feed::TestDone, Moment);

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
  const auto done = [&loop, name, late = call.defer(Order::kBarrier, 0)](bool passed,
                                                                         const FeedStatus& status) {
    const Answer answer = Answer::success({{"name", name},
                                           {"passed", passed},
                                           {"state", name_of(status.state)},
                                           {"reason", status.reason}});
    loop.post([late, answer] { late.give(answer); });
  };
  feed->post([operation, done](Feed& running) { (running.*operation)(done, Moment::now()); });
}

}  // namespace

void add_sources_service(varlink::Registry& registry, EventLoop& loop, Feeds& feeds,
                         StatusBoard& board) {
  board.add([&](Json& status) { report_sources(feeds, status); });
  registry.add(kSourcesDescription,
               {{"Test", [&](Call& call) { operate(call, loop, feeds, &Feed::test); }},
                {"Reset", [&](Call& call) { operate(call, loop, feeds, &Feed::reset); }}});
}

}  // namespace qeep
