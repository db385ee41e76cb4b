#pragma once

#include <chrono>
#include <cstdint>

namespace qeep {

// Classes that decide take the time as an argument; only their shells read these clocks.
using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;
using Duration = Clock::duration;

inline std::int64_t unix_time() {
  return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
}

// Both clocks at once: intervals use the steady one, and what is stored uses the calendar.
struct Moment {
  Instant steady;
  std::int64_t unix_seconds = 0;

  static Moment now() { return {Clock::now(), unix_time()}; }
};

}  // namespace qeep
