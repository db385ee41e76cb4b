// Exact fractions, and the bound below which a leader value wins a slot.
#pragma once

#include <string>

#include "base/bytes.h"

namespace qeep {

// From 0 to 1, in lowest terms.
struct Fraction {
  __extension__ using Part = unsigned __int128;

  Part numerator = 0;
  Part denominator = 1;

  // "N/D", or a decimal such as "0.05" or "1.78e-3". Any with up to 38 decimals fits.
  static Result<Fraction> parse(std::string_view text);
  bool operator==(const Fraction&) const = default;
};

// The least integer that is not below M (1 - (1 - f)^stake), for M = 256^size: a value v wins
// exactly when it is less. The result is big-endian and has size + 1 bytes, as it can be M.
Bytes leader_threshold(Fraction f, Fraction stake, std::size_t size);

}  // namespace qeep
