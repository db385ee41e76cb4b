#pragma once

#include <array>
#include <cstdint>

#include "base/bytes.h"
#include "health/assess/buffer.h"

namespace qeep::estimators {

// Values from 0 to alphabet - 1.
struct Symbols {
  Buffer<std::uint8_t> values;
  int alphabet = 0;
};

using Histogram = std::array<std::uint64_t, 256>;
Histogram histogram_of(ByteView samples);

// Each sample's rank among the values that occur.
Symbols ranked_symbols(ByteView samples);
// Each sample's bits, the most significant first.
Symbols bit_string(ByteView samples, int bits);

}  // namespace qeep::estimators
