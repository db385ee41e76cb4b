#include "beacon/algebra.h"

#include <algorithm>

#include "vrfd/vrf.h"

namespace qeep::beacon {
namespace {

// The product of factor_of(member), each under 256 in size. Seven of them fit a word.
Scalar product_over(std::span<const Index> members, const auto& factor_of) {
  Scalar product{1};
  while (!members.empty()) {
    const auto some = members.first(std::min<std::size_t>(members.size(), 7));
    std::int64_t word = 1;
    for (const Index member : some) word *= factor_of(std::int64_t{member});
    product = product * Scalar::of_signed(word);
    members = members.subspan(some.size());
  }
  return product;
}

}  // namespace

Scalar random_scalar(const Random& random) {
  Secret<64> wide;
  random(wide.expose());
  return Scalar::reduce(wide.expose());
}

std::vector<Scalar> random_scalars(std::size_t count, const Random& random) {
  std::vector<Scalar> scalars(count);
  for (Scalar& scalar : scalars) scalar = random_scalar(random);
  return scalars;
}

std::vector<Scalar> powers_of(const Scalar& x, std::size_t count) {
  std::vector powers(count, Scalar{1});
  for (std::size_t i = 1; i < count; ++i) powers[i] = powers[i - 1] * x;
  return powers;
}

// The weight of i is the product of all members over i times the product of the others' m - i. One
// inversion serves all the denominators.
std::vector<Scalar> lagrange_weights(std::span<const Index> members) {
  std::vector<Scalar> below;
  std::vector<Scalar> weights;
  Scalar running{1};
  for (const std::int64_t i : members) {
    weights.push_back(running);
    below.push_back(product_over(members, [i](std::int64_t m) { return m == i ? i : m - i; }));
    running = running * below.back();
  }
  running = running.inverse() * product_over(members, std::identity{});
  for (std::size_t i = members.size(); i-- > 0;) {
    weights[i] = weights[i] * running;
    running = running * below[i];
  }
  return weights;
}

Scalar eighth_of(const Scalar& scalar) {
  static const Scalar eighth = Scalar{8}.inverse();
  return scalar * eighth;
}

std::vector<Scalar> eighths_of(std::span<const Scalar> scalars) {
  std::vector<Scalar> eighths(scalars.size());
  std::ranges::transform(scalars, eighths.begin(), eighth_of);
  return eighths;
}

std::vector<PointBytes> wire_multiples(std::span<const Scalar> scalars) {
  if (scalars.size() >= Vrf::kFewestForLanes) return encode(bulk().base_times(eighths_of(scalars)));
  std::vector<Point> points(scalars.size());
  std::ranges::transform(scalars, points.begin(), [](const Scalar& scalar) {
    return curve().base_times(eighth_of(scalar));
  });
  return encode(points);
}

std::vector<PointBytes> wire_multiples(const Point& point, std::span<const Scalar> scalars) {
  return encode(curve().times(point, eighths_of(scalars)));
}

std::optional<std::vector<Point>> from_wire_points(std::span<const PointBytes> encodings) {
  return bulk().decode_times_eight_vartime(encodings);
}

Point two_multiples_vartime(const Scalar& a, const Point& p, const Scalar& b, const Point& q) {
  return curve().sum_vartime(std::array{a, b}, std::array{p, q});
}

}  // namespace qeep::beacon
