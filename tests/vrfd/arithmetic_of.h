#pragma once

#include "arithmetic.h"
#include "vrfd/edwards/edwards_curve.h"

namespace qeep::edwards {

template <typename F>
struct ArithmeticOf {
  template <typename T>
  static Lanes<F, T> from(const Eight<T>& values, std::size_t first) {
    Lanes<F, T> lanes;
    std::copy_n(values.begin() + first, F::kLanes, lanes.begin());
    return lanes;
  }

  static std::array<Eight<Words>, 7> field(const Eight<Words>& left, const Eight<Words>& right) {
    std::array<Eight<Words>, 7> out;
    for (std::size_t at = 0; at < 8; at += F::kLanes) {
      const F a = load<F>(from(left, at));
      const F b = load<F>(from(right, at));
      const std::array results{a + b,
                               a - b,
                               a * b,
                               a.squared(),
                               (a + a + a + a + a + a + a + a) * (b + b + b),
                               (a + a + a).squared(),
                               b * (F{} - a - a - a + b + b).narrowed()};
      for (std::size_t i = 0; i < out.size(); ++i) {
        std::ranges::transform(store(results[i]), out[i].begin() + at, canonical);
      }
    }
    return out;
  }

  static Eight<PointBytes> recode(const Eight<PointBytes>& p) {
    Eight<PointBytes> out{};
    for (std::size_t at = 0; at < 8; at += F::kLanes) {
      const Decoded<F> decoded = decode<F>(from(p, at));
      const auto again = encode_all(std::array{decoded.point})[0];
      for (std::size_t lane = 0; lane < F::kLanes; ++lane) {
        if (lane_of<F>(decoded.valid, lane) != 0) out[at + lane] = again[lane];
      }
    }
    return out;
  }

  static std::array<Eight<PointBytes>, 6> group(const Eight<PointBytes>& left,
                                                const Eight<PointBytes>& right,
                                                const Eight<Scalar>& k) {
    std::array<Eight<PointBytes>, 6> out;
    for (std::size_t at = 0; at < 8; at += F::kLanes) {
      const Point<F> p = decode<F>(from(left, at)).point;
      const Addend<F> q = as_addend(decode<F>(from(right, at)).point);
      Lanes<F, CombDigits> digits;
      std::ranges::transform(from(k, at), digits.begin(), comb_digits);
      const auto words = std::bit_cast<Lanes<F, Words>>(from(k, at));
      const auto results =
          encode_all(std::array{added(p, q), added(p, q, ~Mask<F>{}), doubled(p),
                                Comb<F>{p}.times(digits), base_times<F>(digits),
                                sum_vartime(base_term<F>(words, 0), base_term<F>(words, 1),
                                            Multiples<F>{p}.times(words))});
      for (std::size_t i = 0; i < out.size(); ++i) {
        std::ranges::copy(results[i], out[i].begin() + at);
      }
    }
    return out;
  }

  static Eight<PointBytes> map(const Eight<Words>& r, bool even_x) {
    Eight<PointBytes> out;
    for (std::size_t at = 0; at < 8; at += F::kLanes) {
      const Elligator map = even_x ? Elligator::kDraft03 : Elligator::kRfc9380;
      const Point<F> point = doubled(elligator2(load<F>(from(r, at)), map), 3);
      std::ranges::copy(encode_all(std::array{point})[0], out.begin() + at);
    }
    return out;
  }

  static Arithmetic named(const char* name) { return {name, field, recode, group, map}; }
};

}  // namespace qeep::edwards
