// A feed carries one source's samples through its health gate into the pool, and owns the
// source's state. It keeps no clock and starts no thread: FeedThread, or a test, calls step().
#pragma once

#include <functional>
#include <memory>

#include "base/back_off.h"
#include "daemon/config/config.h"
#include "daemon/feeds/live_assessment.h"
#include "health/gate.h"
#include "pool/pool.h"
#include "sources/source.h"

namespace qeep {

enum class SourceState : std::uint8_t {
  kStarting,
  kHealthy,
  kQuarantined,
  kFailed,
  kUnreachable,
  kExhausted,
};

std::string_view name_of(SourceState state);

struct FeedStatus {
  SourceState state = SourceState::kStarting;
  std::string reason;
  std::uint64_t samples_read = 0;
  std::uint64_t reads = 0;
  std::uint32_t claim_millibits = 0;   // 0 until an automatic claim is set.
  std::uint32_t credit_millibits = 0;  // The claim, or the latest assessment if that is lower.
  std::shared_ptr<const HealthHistory> history = std::make_shared<HealthHistory>();
  SourceFacts facts;
};

// When to call step() next, unless the pool wakes the feed or `fd` becomes readable first.
struct NextStep {
  std::optional<Instant> at;
  int fd = -1;
};

class Feed {
 public:
  using SourceMaker = std::function<std::unique_ptr<Source>()>;
  // Told, from within a later step(), whether the start-up test passed.
  using TestDone = std::function<void(bool passed, const FeedStatus& status)>;

  // What a feed needs of its thread.
  struct Hooks {
    SourceMaker make_source;
    LiveAssessment::Start start_assessment;
    // Told the status before the pool has the samples, so no client sees bytes ahead of it.
    std::function<void(const FeedStatus&)> show = [](const FeedStatus&) {};
  };

  static constexpr int kRetestsAllowed = 5;
  // Alarms count as one fault until this many samples have passed between two.
  static constexpr std::uint64_t kSamplesToForgive = 16 * kMiB;

  Feed(const SourceConfig& config, Hooks hooks, Pool& pool, Pool::Inlet& inlet, Database& database);
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;

  NextStep step(Moment now);
  // SP 800-90B section 4.3: the start-up test, on demand.
  void test(TestDone done, Moment now);
  // Clears a failure or a quarantine, opens the source anew, and tests it.
  void reset(TestDone done, Moment now);
  void on_assessed(const Result<BlockFigures>& figures, Moment now);
  // Hands back to the source what was read and not used. The last call.
  void stop();

  const FeedStatus& status() const { return status_; }

 private:
  NextStep advance(Moment now);
  NextStep probe(Moment now);
  NextStep end_probe(Moment now);
  bool is_file() const { return source_->facts().bytes_left.has_value(); }
  Pulled pull(Demand demand, Moment now);
  void heed_assessment();
  void hand_back();
  NextStep on_delivery(Delivery delivery, Moment now);
  NextStep on_stall(const Stall& stall, Moment now);
  NextStep on_silence(const Stall& stall, Moment now);
  NextStep on_alarm(const Alarm& alarm, Moment now);
  NextStep watching(bool idle, Moment now, std::optional<Duration> retry_after = {}) const;
  void fail(const std::string& reason);
  void enter(SourceState state, std::string reason);
  void describe();
  void report_supply();
  void finish_tests(Moment now);

  std::string name_;
  bool required_;
  Hooks hooks_;
  std::unique_ptr<Source> source_;
  std::optional<Preview> preview_;  // Around the newest delivery.
  HealthGate gate_;
  Pool& pool_;
  Pool::Inlet& inlet_;
  HealthRecord record_;
  LiveAssessment assessment_;

  SourceState state_ = SourceState::kStarting;
  std::string reason_;
  bool ran_dry_ = false;  // The source has nothing more for now, through no fault.
  bool may_deliver_ = true;
  bool suspended_ = true;  // By the assessment, or for want of one.
  std::optional<Instant> silent_since_;
  BackOff reopening_{std::chrono::seconds{30}};

  std::uint64_t probed_ = 0;     // Samples that a file is owed.
  std::size_t retest_left_ = 0;  // A retest can span several files.
  Instant retest_at_;
  BackOff retesting_{std::chrono::minutes{5}};
  int alarms_in_a_row_ = 0;
  std::uint64_t passed_since_alarm_ = 0;

  std::vector<TestDone> tests_;
  Instant test_deadline_;
  std::optional<bool> test_passed_;
  FeedStatus status_;
};

}  // namespace qeep
