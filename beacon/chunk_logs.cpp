#include "beacon/chunk_logs.h"

#include <algorithm>
#include <cmath>

namespace qeep::beacon {
namespace {

using edwards::Words;

// Calls visit(k, the encoding of start + k step), for k from 0 until it returns true or k is
// `count`.
void walk(Point start, const Point& step, std::int64_t count, const auto& visit) {
  constexpr std::int64_t kAtOnce = 256;  // They share an inversion.
  for (std::int64_t k = 0; k < count;) {
    std::vector<Point> points(std::min(kAtOnce, count - k));
    for (Point& point : points) point = std::exchange(start, curve().add(start, step));
    for (const PointBytes& encoding : encode(points)) {
      if (visit(k++, std::bit_cast<Words>(encoding))) return;
    }
  }
}

std::vector<Words> byte_multiples() {
  std::vector<Words> multiples;
  walk({}, curve().base(), 256, [&](std::int64_t /*k*/, const Words& words) {
    multiples.push_back(words);
    return false;
  });
  return multiples;
}

class BabySteps {
 public:
  explicit BabySteps(std::int64_t count) {
    steps_.reserve(count);
    walk({}, curve().base(), count, [this](std::int64_t k, const Words& words) {
      steps_.emplace_back(words[0], k);
      return false;
    });
    std::ranges::sort(steps_);
  }

  std::optional<std::int64_t> log_of(const Point& multiple, std::int64_t bound) const {
    const std::int64_t stride = std::ssize(steps_);
    std::optional<std::int64_t> found;
    // Only the first word is kept, so a match is checked.
    const auto look = [&](std::int64_t giant, const Words& words) {
      for (const Step& step : std::ranges::equal_range(steps_, words[0], {}, &Step::first)) {
        const std::int64_t log = giant * stride + step.second - bound;
        if (curve().subtract(multiple, times_base(log)).is_neutral()) found = log;
      }
      return found.has_value();
    };
    walk(curve().add(multiple, times_base(bound)), times_base(-stride), 2 * bound / stride + 1,
         look);
    return found;
  }

 private:
  using Step = std::pair<std::uint64_t, std::int64_t>;

  static Point times_base(std::int64_t value) {
    return curve().base_times(Scalar::of_signed(value));
  }

  std::vector<Step> steps_;
};

}  // namespace

std::int64_t byte_log(const PointBytes& multiple) {
  static const std::vector<Words> table = byte_multiples();
  const auto words = std::bit_cast<Words>(multiple);
  std::uint64_t place = 0;  // From 1.
  for (std::size_t i = 0; i < table.size(); ++i) {
    std::uint64_t difference = 0;
    for (std::size_t w = 0; w < words.size(); ++w) difference |= words[w] ^ table[i][w];
    place |= edwards::equal_mask(difference, 0) & (i + 1);
  }
  return static_cast<std::int64_t>(place) - 1;
}

std::optional<std::vector<std::int64_t>> wide_logs_vartime(std::span<const Point> multiples,
                                                           std::int64_t bound) {
  constexpr double kMostBabySteps = 1 << 20;  // 16 MiB.
  const double balanced = std::sqrt(static_cast<double>(bound * std::ssize(multiples)));
  const BabySteps table{std::llround(std::min(balanced, kMostBabySteps))};
  std::vector<std::int64_t> logs;
  for (const Point& multiple : multiples) {
    const std::optional<std::int64_t> log = table.log_of(multiple, bound);
    if (!log) return std::nullopt;
    logs.push_back(*log);
  }
  return logs;
}

}  // namespace qeep::beacon
