// Points of edwards25519, in the coordinates of Hisil, Wong, Carter and Dawson, "Twisted Edwards
// Curves Revisited". The formulas are complete: they hold for any points of the curve.
#pragma once

#include <algorithm>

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

// Twice (x/z, y/z).
template <typename F>
[[gnu::always_inline]] inline void double_into(Sum<F>& s, const F& x, const F& y, const F& z) {
  const F xx = x.squared();
  const F yy = y.squared();
  const F zz = z.squared();
  const F both = (x + y).squared();
  s.h = xx + yy;
  s.g = xx - yy;
  s.f = s.g + zz + zz;
  s.e = (s.h - both).narrowed();
}

// Multiplies by 2^count.
template <typename F>
[[gnu::noinline]] void double_in_place(Sum<F>& s, int count = 1) {
  for (; count > 0; --count) {
    const F x = s.f * s.e;
    const F y = s.g * s.h;
    double_into(s, x, y, s.f * s.g);
  }
}

// The same, for a count of 1 or more.
template <typename F>
[[gnu::noinline]] Point<F> doubled(const Point<F>& p, int count = 1) {
  Sum<F> sum;
  double_into(sum, p.x, p.y, p.z);
  double_in_place(sum, count - 1);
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

}  // namespace qeep::edwards
