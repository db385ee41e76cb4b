// From bytes and field elements to points. Each way needs one root, and is cut in two around its
// exponentiation, so that several can share one: radicand(), and then result(root_power(that)).
#pragma once

#include <cstring>

#include "vrfd/edwards/point.h"

namespace qeep::edwards {

template <typename F>
struct Decoded {
  Point<F> point;  // Neutral where the encoding is not valid, so that it harms no other lane.
  Mask<F> valid;
};

// RFC 8032 section 5.1.3, which refuses y >= p and a negative zero.
template <typename F>
class Decoding {
 public:
  explicit Decoding(const Lanes<F, PointBytes>& encoded) {
    Lanes<F, Words> words;
    std::memcpy(words.data(), encoded.data(), sizeof words);
    odd_ = by_lane<F>([&](std::size_t lane) { return -(words[lane][3] >> 63); });
    for (Words& w : words) w[3] &= kLow63;
    reduced_ = by_lane<F>(
        [&](std::size_t lane) { return equal_mask(canonical(words[lane])[3], words[lane][3]); });

    const F one = constant<F>({1});
    y_ = load<F>(words);
    const F yy = y_.squared();
    above_ = yy - one;
    radicand_ = (yy * constant<F>(kD) + one) * above_;
  }

  const F& radicand() const { return radicand_; }

  Decoded<F> result(const F& power) const {
    const auto [root, not_square] = inverse_root(radicand_, power);
    const F x = root * above_;
    const Mask<F> valid = reduced_ & ~not_square & ~(odd_ & is_zero(x));
    const F one = constant<F>({1});
    return {finish<F>({F::select(valid, negated_if(is_odd(x) ^ odd_, x), F{}), one, one,
                       F::select(valid, y_, one)}),
            valid};
  }

 private:
  F y_, above_, radicand_;
  Mask<F> odd_, reduced_;
};

template <typename F>
Decoded<F> decode(const Lanes<F, PointBytes>& encoded) {
  const Decoding<F> decoding{encoded};
  return decoding.result(root_power(decoding.radicand()));
}

// The VRF's draft 03 always takes the even x.
enum class Elligator : std::uint8_t { kRfc9380, kDraft03 };

// RFC 9380 section 6.8.2, without clearing the cofactor.
//
// With w = 2 r^2, the first Montgomery candidate is u = -A / (1 + w), for which
// v^2 = n / (1 + w)^3. One inverse root of n (1 + w)^3 gives both v and the Edwards x without a
// division, and the second candidate's differ from them by the factor r sqrt(2 / i) = r (1 - i).
template <typename F>
class Mapping {
 public:
  Mapping(const F& r, Elligator map) : r_{r}, map_{map} {
    const F minus_a = constant<F>(kMinusA);
    const F rr = r.squared();
    below_ = constant<F>({1}) + rr + rr;
    below2_ = below_.squared();
    second_above_ = minus_a * (rr + rr);
    n_ = (below2_ - second_above_ * minus_a) * minus_a;
    radicand_ = n_ * below2_ * below_;
  }

  const F& radicand() const { return radicand_; }

  Point<F> result(const F& power) const {
    const F one = constant<F>({1});
    const auto [first_root, second] = inverse_root(radicand_, power);
    const F root = F::select(second, first_root * r_ * (one - constant<F>(kI)), first_root);
    const F x = root * below2_ * constant<F>(kScale);
    const Mask<F> flip = map_ == Elligator::kDraft03 ? is_odd(x) : ~(is_odd(n_ * root) ^ second);
    const F above = F::select(second, second_above_, constant<F>(kMinusA));
    // y = (u - 1) / (u + 1), and u = -1 is not on the curve.
    return finish<F>({negated_if(flip, x), below_ + above, one, above - below_ * one});
  }

 private:
  static constexpr Words kMinusA{0xfffffffffff892e7, 0xffffffffffffffff, 0xffffffffffffffff,
                                 0x7fffffffffffffff};
  // -A sqrt(-486664), with the even root.
  static constexpr Words kScale{0x3cc21a66fb7bca31, 0xac4bdb883d3418e2, 0x7054013f4dc5c174,
                                0x1016bac16a3f1d9d};

  F r_, below_, below2_, second_above_, n_, radicand_;
  Elligator map_;
};

template <typename F>
Point<F> elligator2(const F& r, Elligator map) {
  const Mapping<F> mapping{r, map};
  return mapping.result(root_power(mapping.radicand()));
}

}  // namespace qeep::edwards
