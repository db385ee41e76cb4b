// Round one: each member's part of the output, with a proof that it used its share. Any threshold
// of them give RFC 9381's output (Galindo, Liu, Ordean and Wong, ePrint 2020/096).
#pragma once

#include "beacon/group.h"
#include "vrfd/vrf.h"

namespace qeep::beacon {

// An input, and the point that this member itself has hashed it to.
struct Input {
  Input(const Group& group, Bytes given);

  Bytes alpha;
  Point h;
};

// Known or repeated random bytes reveal nothing by themselves, since the share is hashed in.
Scalar fresh_nonce(const Group& group, const Share& share, const Input& input,
                   const Random& random);

Partial make_partial(const Group& group, const Share& share, const Input& input,
                     const Random& random);
// The member's Gamma, if the partial is valid.
std::optional<Point> check_partial(const Group& group, Index member, const Input& input,
                                   const Partial& partial);

// The group's Gamma, from those of a threshold of members and their Lagrange weights.
inline Point combine(std::span<const Scalar> weights, std::span<const Point> gammas) {
  return curve().sum_vartime(weights, gammas);
}
// The output without a joint proof. qeepd always makes the proof; tests and benchmarks use this.
VrfOutput output_of(const Point& gamma);

}  // namespace qeep::beacon
