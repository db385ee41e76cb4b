#pragma once

#include <algorithm>

#include "base/bytes.h"
#include "base/time.h"

namespace qeep {

// A generator such as a TPM fills a whole buffer before it returns, so a large read from a slow one
// would look like silence. This sizes reads so that those in flight take about a second.
class ReadSize {
 public:
  static constexpr std::size_t kLargest = 64 * kKiB;

  std::size_t get() const { return size_; }

  // Reads of `size` bytes each, all that were in flight, have taken this long.
  void learn(std::size_t size, Duration taken) {
    const double seconds = std::chrono::duration<double>(taken).count();
    const double fitting = static_cast<double>(size) / std::max(seconds, 0.5);
    if (seconds > 1 || fitting > static_cast<double>(size_)) {
      size_ = std::clamp(static_cast<std::size_t>(fitting), kSmallest, kLargest);
    }
  }

 private:
  static constexpr std::size_t kSmallest = 32;

  std::size_t size_ = 256;
};

}  // namespace qeep
