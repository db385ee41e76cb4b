#pragma once

#include <algorithm>
#include <utility>

#include "base/time.h"

namespace qeep {

// Waits that double, from one second up to a limit.
class BackOff {
 public:
  explicit BackOff(Duration longest) : longest_{longest} {}

  Duration next() { return std::exchange(wait_, std::min(2 * wait_, longest_)); }
  void reset() { wait_ = kFirst; }

 private:
  static constexpr Duration kFirst = std::chrono::seconds{1};

  Duration longest_;
  Duration wait_ = kFirst;
};

}  // namespace qeep
