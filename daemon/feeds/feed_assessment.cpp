// The part of Feed that serves its live assessment and obeys it.
#include "daemon/feeds/feed.h"

namespace qeep {
namespace {

constexpr std::size_t kProbePull = 64 * kKiB;
constexpr const char* kAwaitingClaim =
    "its first assessment, of 10,000 samples or more, sets its claim";

}  // namespace

// Draws samples for the assessment alone.
NextStep Feed::probe(Moment now) {
  if (assessment_.running()) return {};
  if (now.steady < retest_at_) return {retest_at_};
  Pulled pulled = pull({kProbePull}, now);
  if (const auto* stall = std::get_if<Stall>(&pulled)) {
    if (probed_ == 0) return on_stall(*stall, now);
    assessment_.consider_collected(true, now);
    return end_probe(now);
  }
  auto& [samples, start_up, ends_batch] = std::get<Delivery>(pulled);
  silent_since_.reset();
  samples.drop_front(std::min(start_up, samples.size()));
  if (samples.empty()) return {now.steady};
  if (!assessment_.failing()) enter(SourceState::kStarting, kAwaitingClaim);
  (is_file() ? probed_ : status_.samples_read) += samples.size();

  if (assessment_.can_use(preview_)) {
    assessment_.consider_preview(preview_, now);
    return end_probe(now);
  }
  assessment_.collect(samples, now);
  if (assessment_.consider_collected(false, now) && is_file()) return end_probe(now);
  return {now.steady};
}

// A file gets its samples back, so waiting spends none of it.
NextStep Feed::end_probe(Moment now) {
  hand_back();
  source_->look_around();
  if (!assessment_.running()) test_passed_ = false;  // There is nothing new to judge.
  return {now.steady + reopening_.next(), source_->watch(true).fd};
}

void Feed::on_assessed(const Result<BlockFigures>& figures, Moment now) {
  assessment_.finish(figures, now);
  heed_assessment();
  if (!suspended_) return;
  test_passed_ = false;
  retest_at_ = now.steady + retesting_.next();
}

void Feed::heed_assessment() {
  const bool was_suspended =
      std::exchange(suspended_, assessment_.lacks_claim() || assessment_.failing());
  if (suspended_) {
    hand_back();
  } else {
    // The pool drops a stock that was counted higher. A file can have it back, to be counted anew.
    if (assessment_.credit() < status_.credit_millibits && is_file()) hand_back();
    pool_.set_entropy(inlet_, assessment_.credit());
    if (was_suspended) gate_.set_entropy(assessment_.claim());
  }
  status_.claim_millibits = assessment_.claim();
  status_.credit_millibits = suspended_ ? 0 : assessment_.credit();
  if (state_ == SourceState::kFailed) return;
  if (assessment_.failing()) {
    enter(SourceState::kQuarantined, assessment_.failure_reason());
  } else if (suspended_ || was_suspended) {
    enter(SourceState::kStarting, suspended_ ? kAwaitingClaim : "");
  }
}

}  // namespace qeep
