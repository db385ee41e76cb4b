// Multiples of the base point B. Each table is computed at its first use, for every back end.
#pragma once

#include "vrfd/edwards/scalar.h"

namespace qeep::edwards {

using PlainAddend = std::array<Words, 3>;  // y + x, y - x and 2 d x y.

// The comb of any public point of order L, for all lanes to share.
using PlainComb = std::array<PlainAddend, kCombEntries>;
PlainComb plain_comb(const PlainPoint& point);

// Comb j is that of 2^(3j) B, so that a product needs just two doublings.
inline constexpr int kColumnsPerBaseComb = 3;
using BaseCombs = std::array<PlainComb, kColumns / kColumnsPerBaseComb>;
const BaseCombs& base_combs();

// 0 to 128 times B, and the same for 2^128 B.
inline constexpr int kBaseWidth = 8;
using BaseMultiples = std::array<std::array<PlainAddend, (1 << (kBaseWidth - 1)) + 1>, 2>;
const BaseMultiples& base_multiples();

}  // namespace qeep::edwards
