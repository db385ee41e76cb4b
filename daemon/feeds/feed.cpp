#include "daemon/feeds/feed.h"

#include <array>

#include "daemon/log.h"

namespace qeep {
namespace {

using std::chrono::seconds;

// Enough to get past the start-up test and the samples that the gate holds back.
constexpr std::size_t kSmallestPull = 8 * kKiB;
// Longer than the repeat test can overlook, so that the tail of a fault is not let in.
constexpr std::size_t kRetestSamples = 8 * kKiB;
// A device that pauses this long has ended its batch.
constexpr auto kPause = seconds{1};
constexpr auto kLongSilence = seconds{10};
constexpr auto kTestPatience = seconds{10};

}  // namespace

std::string_view name_of(SourceState state) {
  constexpr std::array kNames{"starting", "healthy",     "quarantined",
                              "failed",   "unreachable", "exhausted"};
  return kNames.at(static_cast<std::size_t>(state));
}

Feed::Feed(const SourceConfig& config, Hooks hooks, Pool& pool, Pool::Inlet& inlet,
           Database& database)
    : name_{config.name},
      required_{config.required},
      hooks_{std::move(hooks)},
      source_{hooks_.make_source()},
      gate_{config.encoding.bits, config.entropy_millibits.value_or(1000 * config.encoding.bits)},
      pool_{pool},
      inlet_{inlet},
      record_{database, config},
      assessment_{config, record_, hooks_.start_assessment} {
  heed_assessment();
  if (const auto failure = record_.failure()) fail(*failure);
}

NextStep Feed::step(Moment now) {
  NextStep next = advance(now);
  // At every step, so that a capture that came during another's assessment is not forgotten.
  if (!suspended_ && (state_ == SourceState::kHealthy || ran_dry_)) {
    assessment_.consider_preview(preview_, now);
  }
  describe();
  report_supply();
  finish_tests(now);
  if (!tests_.empty()) next.at = std::min(next.at.value_or(Instant::max()), test_deadline_);
  return next;
}

NextStep Feed::advance(Moment now) {
  // Without its record, a source that has failed would pass for a sound one.
  if (const auto& problem = record_.problem()) {
    enter(SourceState::kFailed, problem->message + "; then restart qeepd");
    test_passed_ = false;
  }
  if (state_ == SourceState::kFailed) return {};
  if (suspended_) return probe(now);
  if (state_ == SourceState::kQuarantined && now.steady < retest_at_) return {retest_at_};

  const std::size_t wanted = pool_.samples_wanted(inlet_, now.steady);
  if (wanted == 0 && state_ == SourceState::kHealthy && gate_.started()) {
    silent_since_.reset();
    may_deliver_ = true;
    if (source_->look_around()) return watching(true, now);
  }
  const bool urgent = !tests_.empty() || (required_ && pool_.counts(inlet_).seeds == 0);
  Pulled pulled = pull({std::max(wanted, kSmallestPull), urgent}, now);
  if (const auto* stall = std::get_if<Stall>(&pulled)) return on_stall(*stall, now);
  return on_delivery(std::get<Delivery>(std::move(pulled)), now);
}

Pulled Feed::pull(Demand demand, Moment now) {
  Pulled pulled = source_->pull(demand, now);
  if (std::holds_alternative<Delivery>(pulled)) preview_ = source_->preview(kStandardBlockSamples);
  return pulled;
}

NextStep Feed::watching(bool idle, Moment now, std::optional<Duration> retry_after) const {
  const Watch watch = source_->watch(idle);
  if (!retry_after || (watch.interval && *watch.interval < *retry_after)) {
    retry_after = watch.interval;
  }
  return {retry_after ? std::optional{now.steady + *retry_after} : std::nullopt, watch.fd};
}

NextStep Feed::on_delivery(Delivery delivery, Moment now) {
  const std::size_t count = delivery.samples.size();
  silent_since_.reset();
  // A capture can resume within its head. The rest of that must not cut a start-up test short.
  if (delivery.start_up > 0) gate_.start_up(std::max(delivery.start_up, gate_.start_up_left()));
  retest_left_ -= std::min(retest_left_, count);
  if (count > 0) {
    status_.samples_read += count;
    ++status_.reads;
    reopening_.reset();
    if (!assessment_.can_use(preview_)) assessment_.collect(delivery.samples, now);
    auto verdict = gate_.admit(std::move(delivery.samples));
    if (const auto* alarm = std::get_if<Alarm>(&verdict)) return on_alarm(*alarm, now);
    passed_since_alarm_ += count;
    assessment_.consider_collected(false, now);
    if (gate_.started()) {
      test_passed_ = true;
      enter(SourceState::kHealthy, "");
    } else if (state_ == SourceState::kUnreachable || state_ == SourceState::kExhausted) {
      enter(SourceState::kStarting, "");
    }
    describe();
    pool_.absorb(inlet_, std::get<TestedBlock>(std::move(verdict)), now.steady);
  }
  if (delivery.ends_batch) pool_.absorb(inlet_, gate_.flush(), now.steady);
  return {now.steady};
}

NextStep Feed::on_stall(const Stall& stall, Moment now) {
  using enum Stall::Kind;
  if (stall.kind == kWaiting) return on_silence(stall, now);
  if (stall.kind == kRefused) {
    fail(stall.reason);
    return {};
  }
  assessment_.consider_collected(true, now);
  const bool soon = stall.kind == kResting && stall.retry_after <= seconds{61};
  if (!soon || stall.retry_after > kTestPatience) test_passed_ = false;
  // Only a passed test ends a quarantine.
  if (state_ == SourceState::kQuarantined) {
    reason_ = reason_.substr(0, reason_.find("; no retest")) + "; no retest yet: " + stall.reason;
  } else if (stall.kind == kResting) {
    enter(suspended_ ? SourceState::kStarting : SourceState::kHealthy, stall.reason);
    may_deliver_ = soon;
  } else {
    enter(stall.kind == kExhausted ? SourceState::kExhausted : SourceState::kUnreachable,
          stall.reason);
    ran_dry_ = stall.kind == kExhausted;
  }
  return watching(false, now, stall.retry_after ? stall.retry_after : reopening_.next());
}

NextStep Feed::on_silence(const Stall& stall, Moment now) {
  if (!silent_since_) silent_since_ = now.steady;
  const Duration silence = now.steady - *silent_since_;
  if (silence < kPause) {
    if (state_ == SourceState::kUnreachable) enter(SourceState::kStarting, "");
    return watching(false, now, kPause - silence);
  }
  pool_.absorb(inlet_, gate_.flush(), now.steady);
  assessment_.consider_collected(true, now);
  if (state_ == SourceState::kStarting) reason_ = stall.reason;
  if (silence >= kLongSilence && state_ != SourceState::kQuarantined) {
    enter(SourceState::kUnreachable, stall.reason);
    ran_dry_ = may_deliver_ = true;  // It can speak again at any moment.
  }
  return watching(false, now);
}

NextStep Feed::on_alarm(const Alarm& alarm, Moment now) {
  pool_.withdraw(inlet_);
  gate_.start_up(retest_left_ = kRetestSamples);
  test_passed_ = false;
  assessment_.drop_collected();
  if (std::exchange(passed_since_alarm_, 0) >= kSamplesToForgive) {
    alarms_in_a_row_ = 0;
    retesting_.reset();
  }
  const bool hopeless = ++alarms_in_a_row_ > kRetestsAllowed;
  const std::string reason =
      hopeless && !alarm.permanent
          ? fmt::format("{} alarms in a row, the last: {}", alarms_in_a_row_, alarm.description)
          : alarm.description;
  record_.add_alarm({now.unix_seconds, std::string{name_of(alarm.test)}, alarm.description});
  if (alarm.permanent || hopeless) {
    record_.set_failure(reason);
    fail(reason);
    return {};
  }
  enter(SourceState::kQuarantined, reason);
  retest_at_ = now.steady + retesting_.next();
  return {retest_at_};
}

void Feed::fail(const std::string& reason) {
  pool_.withdraw(inlet_);
  gate_.start_up(kRetestSamples);
  test_passed_ = false;
  enter(SourceState::kFailed, fmt::format("{}; then run qeep source reset", reason));
}

void Feed::enter(SourceState state, std::string reason) {
  state_ = state;
  reason_ = std::move(reason);
  ran_dry_ = false;
  may_deliver_ = state == SourceState::kStarting || state == SourceState::kHealthy;
}

// A source that has run dry still counts as healthy while the pool can serve from its stock. A
// request that was too large for the stock ends that, unless all service would end with it.
void Feed::describe() {
  const InletCounts counts = pool_.counts(inlet_);
  const bool has_stock =
      ran_dry_ && counts.stock >= Whitener::kBlock && (required_ || !counts.starved);
  const SourceState shown = has_stock ? SourceState::kHealthy : state_;
  status_.facts = source_->facts();
  status_.history = record_.history();
  status_.reason = has_stock ? "the pool holds the last of its samples" : reason_;
  if (status_.reason.empty()) status_.reason = status_.facts.note;
  if (shown == SourceState::kExhausted) status_.facts.bytes_left = status_.facts.samples_left = 0;

  const bool changed = std::exchange(status_.state, shown) != shown;
  hooks_.show(status_);
  if (!changed) return;
  const bool well = shown == SourceState::kHealthy || shown == SourceState::kStarting;
  const Severity bad = shown == SourceState::kFailed ? Severity::kError : Severity::kWarning;
  log(well ? Severity::kInfo : bad, "source '{}' is {}{}{}", name_, name_of(shown),
      status_.reason.empty() ? "" : ": ", status_.reason);
}

void Feed::report_supply() {
  const auto left = status_.facts.samples_left;
  const std::uint64_t to_come = left ? *left + gate_.held() : Supply::kEndless;
  pool_.set_supply(inlet_, {status_.state == SourceState::kHealthy, may_deliver_ ? to_come : 0,
                            std::string{name_of(status_.state)}});
}

void Feed::test(TestDone done, Moment now) {
  tests_.push_back(std::move(done));
  if (tests_.size() > 1) return;
  test_deadline_ = now.steady + kTestPatience;
  test_passed_.reset();
  if (state_ == SourceState::kFailed) test_passed_ = false;
  retest_at_ = now.steady;
  // A start-up that is under way, such as a retest, is the test.
  if (gate_.started()) gate_.start_up(HealthGate::kStartUpSamples);
}

void Feed::finish_tests(Moment now) {
  if (tests_.empty() || (!test_passed_ && now.steady < test_deadline_)) return;
  for (const TestDone& done : std::exchange(tests_, {})) {
    done(test_passed_.value_or(false), status_);
  }
}

void Feed::reset(TestDone done, Moment now) {
  hand_back();
  source_.reset();  // Two readers of one device must not overlap.
  source_ = hooks_.make_source();
  preview_.reset();
  record_.set_failure({});
  assessment_.pardon();
  alarms_in_a_row_ = 0;
  retesting_.reset();
  reopening_.reset();
  silent_since_.reset();
  enter(SourceState::kStarting, "");
  heed_assessment();
  test(std::move(done), now);
}

void Feed::stop() {
  hand_back();
  for (const TestDone& done : std::exchange(tests_, {})) done(false, status_);
}

void Feed::hand_back() {
  // Until the next step has counted again, no waiting request is to be given up for lost.
  pool_.set_supply(inlet_, {status_.state == SourceState::kHealthy});
  const std::size_t unused = pool_.withdraw(inlet_) + gate_.held() + std::exchange(probed_, 0);
  source_->give_back(unused);
  gate_.start_up(std::max(HealthGate::kStartUpSamples, retest_left_));
  // What was handed back will come again, and is no repeat.
  assessment_.drop_collected();
  if (unused > 0 && is_file()) gate_.forget_history();
}

}  // namespace qeep
