// Points of edwards25519, in the coordinates of Hisil, Wong, Carter and Dawson, "Twisted Edwards
// Curves Revisited". The formulas are complete: they hold for any points of the curve.
#pragma once

#include <algorithm>
#include <cstring>

#include "vrfd/edwards/field.h"

namespace qeep::edwards {

// (x/z, y/z), with t = x y / z. Every magnitude is 1.
template <typename F>
struct Point {
  F x, y, z, t;
};

// (e/g, h/f): a sum or a double before its last products, of which a doubling needs only three.
// f has magnitude 5 at most, and the others 3.
template <typename F>
struct Sum {
  F e, f, g, h;
};

// A point made ready for adding, as tables hold it: y + x, y - x, 2 d t and 2 z.
template <typename F>
using Addend = std::array<Packed<F>, 4>;

template <typename F>
Sum<F> neutral_sum() {
  const F one = constant<F>({1});
  return {F{}, one, one, one};
}

template <typename F>
[[gnu::noinline]] Point<F> finish(const Sum<F>& s) {
  return {s.f * s.e, s.g * s.h, s.f * s.g, s.e * s.h};
}

template <typename F>
Sum<F> as_sum(const Point<F>& p) {
  return {p.x, p.z, p.z, p.y};
}

template <typename F>
Point<F> base_point() {
  const F one = constant<F>({1});
  return finish<F>({constant<F>(kBaseX), one, one, constant<F>(kBaseY)});
}

// Multiplies by 2^count.
template <typename F>
[[gnu::noinline]] void double_in_place(Sum<F>& s, int count = 1) {
  for (; count > 0; --count) {
    const F x = s.f * s.e;
    const F y = s.g * s.h;
    const F z = s.f * s.g;
    const F xx = x.squared();
    const F yy = y.squared();
    const F zz = z.squared();
    const F both = (x + y).squared();
    s.h = xx + yy;
    s.g = xx - yy;
    s.f = s.g + zz + zz;
    s.e = (s.h - both).narrowed();
  }
}

template <typename F>
Point<F> doubled(const Point<F>& p, int count = 1) {
  Sum<F> sum = as_sum(p);
  double_in_place(sum, count);
  return finish(sum);
}

template <typename F>
[[gnu::noinline]] Addend<F> as_addend(const Point<F>& p) {
  return {(p.y + p.x).pack(), (p.y - p.x).pack(), (p.t * constant<F>(kTwoD)).pack(),
          (p.z + p.z).pack()};
}

// p + q, or p - q in the lanes of `subtract`. A q of three parts has z = 1.
template <typename F, std::size_t kParts>
[[gnu::noinline]] void add(Sum<F>& out, const Point<F>& p, const std::array<Packed<F>, kParts>& q,
                           const Mask<F>& subtract = Mask<F>{}) {
  Packed<F> plus;
  Packed<F> minus;
#pragma GCC unroll 4
  for (std::size_t w = 0; w < 4; ++w) {
    const Mask<F> swap = (q[0][w] ^ q[1][w]) & subtract;
    plus[w] = q[0][w] ^ swap;
    minus[w] = q[1][w] ^ swap;
  }
  const F a = (p.y - p.x) * F::unpack(minus);
  const F b = (p.y + p.x) * F::unpack(plus);
  const F c = p.t * negated_if(subtract, F::unpack(q[2]));
  const F d = kParts == 3 ? p.z + p.z : p.z * F::unpack(q.back());
  out.e = b - a;
  out.h = b + a;
  out.f = d - c;
  out.g = d + c;
}

template <typename F>
Point<F> added(const Point<F>& p, const Addend<F>& q, const Mask<F>& subtract = Mask<F>{}) {
  Sum<F> sum;
  add(sum, p, q, subtract);
  return finish(sum);
}

template <typename F>
Point<F> select(const Mask<F>& mask, const Point<F>& yes, const Point<F>& no) {
  return {F::select(mask, yes.x, no.x), F::select(mask, yes.y, no.y), F::select(mask, yes.z, no.z),
          F::select(mask, yes.t, no.t)};
}

template <typename F>
Lanes<F, PlainPoint> store(const Point<F>& p) {
  const Lanes<F, Words> x = store(p.x);
  const Lanes<F, Words> y = store(p.y);
  const Lanes<F, Words> z = store(p.z);
  Lanes<F, PlainPoint> points;
  for (std::size_t lane = 0; lane < F::kLanes; ++lane) points[lane] = {x[lane], y[lane], z[lane]};
  return points;
}

// Encodes several points in every lane, with one inversion for all.
template <typename F, std::size_t kCount>
std::array<Lanes<F, PointBytes>, kCount> encode_all(const std::array<Point<F>, kCount>& points) {
  std::array<PlainPoint, kCount * F::kLanes> plain;
  for (std::size_t i = 0; i < kCount; ++i) {
    std::ranges::copy(store(points[i]), plain.begin() + i * F::kLanes);
  }
  normalise(plain);
  std::array<Lanes<F, PointBytes>, kCount> encoded;
  for (std::size_t i = 0; i < plain.size(); ++i) {
    encoded[i / F::kLanes][i % F::kLanes] = encode(plain[i]);
  }
  return encoded;
}

template <typename F>
struct Decoded {
  Point<F> point;  // Neutral where the encoding is not valid, so that it harms no other lane.
  Mask<F> valid;
};

// RFC 8032 section 5.1.3, which refuses y >= p and a negative zero.
template <typename F>
Decoded<F> decode(const Lanes<F, PointBytes>& encoded) {
  Lanes<F, Words> words;
  std::memcpy(words.data(), encoded.data(), sizeof words);
  const Mask<F> odd = by_lane<F>([&](std::size_t lane) { return -(words[lane][3] >> 63); });
  for (Words& w : words) w[3] &= kLow63;
  const Mask<F> reduced = by_lane<F>(
      [&](std::size_t lane) { return equal_mask(canonical(words[lane])[3], words[lane][3]); });

  const F one = constant<F>({1});
  const F y = load<F>(words);
  const F yy = y.squared();
  const F above = yy - one;
  const auto [root, not_square] = inverse_root((yy * constant<F>(kD) + one) * above);
  const F x = root * above;
  const Mask<F> valid = reduced & ~not_square & ~(odd & is_zero(x));
  return {finish<F>({F::select(valid, negated_if(is_odd(x) ^ odd, x), F{}), one, one,
                     F::select(valid, y, one)}),
          valid};
}

// The VRF's draft 03 always takes the even x.
enum class Elligator : std::uint8_t { kRfc9380, kDraft03 };

// RFC 9380 section 6.8.2, without clearing the cofactor.
//
// With w = 2 r^2, the first Montgomery candidate is u = -A / (1 + w), for which
// v^2 = n / (1 + w)^3. One inverse root of n (1 + w)^3 gives both v and the Edwards x without a
// division, and the second candidate's differ from them by the factor r sqrt(2 / i) = r (1 - i).
template <typename F>
Point<F> elligator2(const F& r, Elligator map) {
  constexpr Words kMinusA{0xfffffffffff892e7, 0xffffffffffffffff, 0xffffffffffffffff,
                          0x7fffffffffffffff};
  // -A sqrt(-486664), with the even root.
  constexpr Words kScale{0x3cc21a66fb7bca31, 0xac4bdb883d3418e2, 0x7054013f4dc5c174,
                         0x1016bac16a3f1d9d};
  const F one = constant<F>({1});
  const F minus_a = constant<F>(kMinusA);
  const F rr = r.squared();
  const F below = one + rr + rr;
  const F below2 = below.squared();
  const F second_above = minus_a * (rr + rr);
  const F n = (below2 - second_above * minus_a) * minus_a;
  const auto [first_root, second] = inverse_root(n * below2 * below);
  const F root = F::select(second, first_root * r * (one - constant<F>(kI)), first_root);

  const F x = root * below2 * constant<F>(kScale);
  const Mask<F> flip = map == Elligator::kDraft03 ? is_odd(x) : ~(is_odd(n * root) ^ second);
  const F above = F::select(second, second_above, minus_a);
  // y = (u - 1) / (u + 1), and u = -1 is not on the curve.
  return finish<F>({negated_if(flip, x), below + above, one, above - below * one});
}

}  // namespace qeep::edwards
