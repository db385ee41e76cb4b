// A long sum of multiples of public points, by Pippenger's method: for each digit position, every
// point goes into the bucket of its digit, and each bucket is multiplied only once.
#pragma once

#include <vector>

#include "vrfd/edwards/point.h"
#include "vrfd/edwards/scalar.h"

namespace qeep::edwards {

// A term costs 32 additions here and 50 in vartime.h, but the buckets cost 8,192.
inline constexpr std::size_t kFewestForBuckets = 450;

template <typename F>
class BucketSum {
 public:
  void add_term(const Words& number, const Point<F>& point) {
    digits_.push_back(aligned_digits_vartime(number, kWidth));
    addends_.push_back(as_addend(point));
  }

  Point<F> total_vartime() const {
    Point<F> total = finish(neutral_sum<F>());
    for (int position = std::tuple_size_v<Digits> - kWidth; position >= 0; position -= kWidth) {
      total = added(doubled(total, kWidth), as_addend(sum_at(position)));
    }
    return total;
  }

 private:
  static constexpr int kWidth = 8;

  Point<F> sum_at(int position) const {
    const Point<F> neutral = finish(neutral_sum<F>());
    std::vector buckets(1 << (kWidth - 1), neutral);
    for (std::size_t i = 0; i < addends_.size(); ++i) {
      const std::int8_t digit = digits_[i][position];
      if (digit == 0) continue;
      Point<F>& bucket = buckets[std::abs(digit) - 1];
      bucket = added(bucket, addends_[i], digit < 0 ? ~Mask<F>{} : Mask<F>{});
    }
    // Bucket d is in d of the running sums.
    Point<F> running = neutral;
    Point<F> sum = neutral;
    for (std::size_t i = buckets.size(); i-- > 0;) {
      running = added(running, as_addend(buckets[i]));
      sum = added(sum, as_addend(running));
    }
    return sum;
  }

  std::vector<Digits> digits_;
  std::vector<Addend<F>> addends_;
};

}  // namespace qeep::edwards
