// The arithmetic of one field behind plain functions, so that one set of tests serves all fields.
// Each function takes four values, and a field with lanes works on them together.
#pragma once

#include <string>
#include <vector>

#include "vrfd/edwards/scalar.h"

namespace qeep::edwards {

template <typename T>
using Four = std::array<T, 4>;

struct Arithmetic {
  const char* name;
  // For a and b below 2^255: a + b, a - b, a b, a^2, and then at the largest magnitudes allowed,
  // 8a 3b, (3a)^2 and (2b - 3a) b.
  std::array<Four<Words>, 7> (*field)(const Four<Words>& a, const Four<Words>& b);
  // The point encoded again, or zeros if it is refused.
  Four<PointBytes> (*recode)(const Four<PointBytes>& p);
  // p + q, p - q, 2p, k p, k B, and k p + k B in variable time.
  std::array<Four<PointBytes>, 6> (*group)(const Four<PointBytes>& p, const Four<PointBytes>& q,
                                           const Four<Scalar>& k);
  // With the cofactor cleared.
  Four<PointBytes> (*map)(const Four<Words>& r, bool even_x);
};

std::vector<Arithmetic> all_arithmetic();
Arithmetic avx2_arithmetic();

}  // namespace qeep::edwards
