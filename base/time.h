#pragma once

#include <algorithm>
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

// As poll and epoll take a time-out.
inline int milliseconds_until(Instant deadline) {
  if (deadline == Instant::max()) return -1;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
  return static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, INT32_MAX));
}

// Both clocks at once: intervals use the steady one, and what is stored uses the calendar.
struct Moment {
  Instant steady;
  std::int64_t unix_seconds = 0;

  static Moment now() { return {Clock::now(), unix_time()}; }
};

}  // namespace qeep
