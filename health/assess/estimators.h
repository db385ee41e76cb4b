// The estimators of SP 800-90B sections 6.3.1 to 6.3.10. Each gives min-entropy in bits a symbol,
// or nothing if the data is too short for it. After a stop request its result means nothing.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <stop_token>

#include "health/assess/repeat_counts.h"
#include "health/assess/symbols.h"

namespace qeep::estimators {

using Estimate = std::optional<double>;

inline constexpr double kZ995 = 2.5758293035489008;  // The standard rounds it to 2.576.

// The upper end of the 99% confidence interval for a proportion `p` of `count` trials.
inline double upper_bound_of(double p, std::size_t count) {
  return std::min(1.0, p + kZ995 * std::sqrt(p * (1 - p) / static_cast<double>(count - 1)));
}

inline double min_entropy_of(double p) { return p < 1 ? -std::log2(p) : 0; }

// The point between `low` and `high` where `is_below` turns false.
double bisect(double low, double high, auto is_below) {
  for (int step = 0; step < 48; ++step) {
    const double middle = (low + high) / 2;
    (is_below(middle) ? low : high) = middle;
  }
  return high;
}

double most_common_value(const Symbols& symbols);
Estimate collision(ByteView bits);
Estimate markov(ByteView bits);
Estimate compression(ByteView bits, const std::stop_token& stop);
Estimate t_tuple(const RepeatCounts& counts);
Estimate longest_repeat(const RepeatCounts& counts);
Estimate multi_mcw(const Symbols& symbols, const std::stop_token& stop);
Estimate lag(const Symbols& symbols, const std::stop_token& stop);
Estimate multi_mmc(const Symbols& symbols, const std::stop_token& stop);
Estimate lz78y(const Symbols& symbols, const std::stop_token& stop);

}  // namespace qeep::estimators
