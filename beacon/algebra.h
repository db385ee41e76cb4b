// What every part of the protocol does with scalars and points.
#pragma once

#include <functional>

#include "vrfd/subgroup.h"

namespace qeep::beacon {

using subgroup::Point;
using subgroup::PointBytes;
using subgroup::Scalar;

// A member's place in its group, from 1.
using Index = std::uint32_t;
// Fills its argument with secret random bytes.
using Random = std::function<void(MutableBytes)>;

inline const subgroup::Arithmetic& curve() { return subgroup::Arithmetic::best(); }
inline const subgroup::Bulk& bulk() { return subgroup::Bulk::best(); }

Scalar random_scalar(const Random& random);
std::vector<Scalar> random_scalars(std::size_t count, const Random& random);
// 1, x, x^2 and so on.
std::vector<Scalar> powers_of(const Scalar& x, std::size_t count);
// The weight of each of these distinct members in the value at 0.
std::vector<Scalar> lagrange_weights(std::span<const Index> members);

// A point travels as an eighth of itself, and its reader multiplies by 8. So whatever is sent ends
// up in the subgroup. The sender folds the eighth into its scalars.
Scalar eighth_of(const Scalar& scalar);
std::vector<Scalar> eighths_of(std::span<const Scalar> scalars);
// The wire forms of these multiples of the base point, and of another point.
std::vector<PointBytes> wire_multiples(std::span<const Scalar> scalars);
std::vector<PointBytes> wire_multiples(const Point& point, std::span<const Scalar> scalars);
inline std::optional<Point> from_wire_point(const PointBytes& encoding) {
  return curve().decode_times_eight_vartime(encoding);
}
// Nothing unless all of them are points.
std::optional<std::vector<Point>> from_wire_points(std::span<const PointBytes> encodings);

// a p + b q, of public values.
Point two_multiples_vartime(const Scalar& a, const Point& p, const Scalar& b, const Point& q);

}  // namespace qeep::beacon
