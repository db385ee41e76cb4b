#include "health/assess/symbols.h"

#include <algorithm>

namespace qeep::estimators {

Histogram histogram_of(ByteView samples) {
  Histogram counts{};
  for (const std::uint8_t sample : samples) ++counts[sample];
  return counts;
}

Symbols ranked_symbols(ByteView samples) {
  const Histogram counts = histogram_of(samples);
  Symbols symbols{Buffer<std::uint8_t>(samples.size())};
  std::array<std::uint8_t, 256> ranks{};
  for (std::size_t value = 0; value < counts.size(); ++value) {
    if (counts[value] != 0) ranks[value] = static_cast<std::uint8_t>(symbols.alphabet++);
  }
  std::ranges::transform(samples, symbols.values.begin(), [&](auto value) { return ranks[value]; });
  return symbols;
}

Symbols bit_string(ByteView samples, int bits) {
  Symbols symbols{Buffer<std::uint8_t>(samples.size() * bits), 2};
  std::uint8_t* out = symbols.values.data();
  for (const std::uint8_t sample : samples) {
    QEEP_CHECK(sample >> bits == 0);
    for (int shift = bits - 1; shift >= 0; --shift) *out++ = sample >> shift & 1;
  }
  return symbols;
}

}  // namespace qeep::estimators
