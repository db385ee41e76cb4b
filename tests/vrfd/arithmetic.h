// The arithmetic of one field behind plain functions, so that one set of tests serves all fields.
// Each function takes eight values, and a field with lanes works on them together.
#pragma once

#include <string>
#include <vector>

#include "vrfd/edwards/scalar.h"

namespace qeep::edwards {

template <typename T>
using Eight = std::array<T, 8>;

struct Arithmetic {
  const char* name;
  // For a and b below 2^255: a + b, a - b, a b, a^2, and then at the largest magnitudes allowed,
  // 8a 3b, (3a)^2 and (2b - 3a) b.
  std::array<Eight<Words>, 7> (*field)(const Eight<Words>& a, const Eight<Words>& b);
  // The point encoded again, or zeros if it is refused.
  Eight<PointBytes> (*recode)(const Eight<PointBytes>& p);
  // p + q, p - q, 2p, k p, k B, and k p + k B in variable time.
  std::array<Eight<PointBytes>, 6> (*group)(const Eight<PointBytes>& p, const Eight<PointBytes>& q,
                                            const Eight<Scalar>& k);
  // With the cofactor cleared.
  Eight<PointBytes> (*map)(const Eight<Words>& r, bool even_x);
};

std::vector<Arithmetic> all_arithmetic();
Arithmetic stand_in_arithmetic();
Arithmetic mulx_arithmetic();
Arithmetic avx2_arithmetic();
Arithmetic ifma_arithmetic();

}  // namespace qeep::edwards
