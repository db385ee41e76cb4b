#pragma once

#include "base/time.h"

namespace qeep::gateway {

// A token bucket that holds one second's worth.
class RateLimit {
 public:
  bool allows(double per_second, Instant now) {
    const double rested = std::chrono::duration<double>(now - last_).count();
    owed_ = std::max(0.0, owed_ - rested * per_second);
    last_ = now;
    if (owed_ + 1 > per_second) return false;
    ++owed_;
    return true;
  }
  // It is then the same as a new one.
  bool is_rested(Instant now) const { return now - last_ > std::chrono::seconds{1}; }

 private:
  double owed_ = 0;
  Instant last_;
};

}  // namespace qeep::gateway
