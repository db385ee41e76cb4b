#pragma once

#include <optional>

#include "base/back_off.h"
#include "base/bytes.h"

namespace qeep {

// A source's alarms in a row: how long each retest must wait, and when to give up.
class AlarmStreak {
 public:
  static constexpr int kRetestsAllowed = 5;
  // Longer than the repeat test can overlook, so that the tail of a fault is not let in.
  static constexpr std::size_t kRetestSamples = 8 * kKiB;
  // This many good samples end a streak.
  static constexpr std::uint64_t kSamplesToForgive = 16 * kMiB;

  void on_alarm() {
    if (passed_since_alarm_ >= kSamplesToForgive) forgive();
    retest_passed_ = passed_since_alarm_.value_or(UINT64_MAX) > kRetestSamples;
    begin_retest();
    ++length_;
  }
  // Also for an alarm that is blamed on one file, and is no part of a streak.
  void begin_retest() { passed_since_alarm_ = 0; }
  void on_passed(std::size_t samples) {
    if (passed_since_alarm_) *passed_since_alarm_ += samples;
  }
  void forgive() {
    length_ = 0;
    waits_.reset();
  }

  int length() const { return length_; }
  // Before the latest alarm, if there had been one before it.
  bool retest_passed() const { return retest_passed_; }
  bool is_hopeless() const { return length_ > kRetestsAllowed; }
  Duration next_wait() { return waits_.next(); }
  // A retest can span several files, and outlasts a reset.
  std::size_t retest_left() const {
    return kRetestSamples - std::min(passed_since_alarm_.value_or(kRetestSamples), kRetestSamples);
  }

 private:
  int length_ = 0;
  bool retest_passed_ = true;
  std::optional<std::uint64_t> passed_since_alarm_;  // Nothing before the first alarm.
  BackOff waits_{std::chrono::minutes{5}};
};

}  // namespace qeep
