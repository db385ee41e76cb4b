#include "vrfd/edwards/words.h"

#include <vector>

#include "base/secret.h"
#include "vrfd/edwards/field51.h"

namespace qeep::edwards {
namespace {

Words plus(Words value, std::uint64_t small) {
  Wide carry = small;
#pragma GCC unroll 4
  for (std::uint64_t& word : value) {
    carry += word;
    word = static_cast<std::uint64_t>(carry);
    carry >>= 64;
  }
  return value;
}

}  // namespace

Words canonical(const Words& value) {
  Words low = plus({value[0], value[1], value[2], value[3] & kLow63}, 19 * (value[3] >> 63));
  // Now it is below 2p, and at least p exactly when adding 19 reaches 2^255.
  low = plus(low, 19 * (plus(low, 19)[3] >> 63));
  low[3] &= kLow63;
  return low;
}

void normalise(std::span<PlainPoint> points) {
  if (points.empty()) return;
  std::vector<Field51> before(points.size());  // The product of the earlier points' z.
  Field51 product = Field51::unpack(points[0].z);
  for (std::size_t i = 1; i < points.size(); ++i) {
    before[i] = product;
    product = product * Field51::unpack(points[i].z);
  }
  Field51 inverse = Field51::unpack(invert(product.pack()));
  for (std::size_t i = points.size(); i-- > 0;) {
    PlainPoint& point = points[i];
    const Field51 scale = i == 0 ? inverse : inverse * before[i];
    if (i != 0) inverse = inverse * Field51::unpack(point.z);
    point = {canonical((Field51::unpack(point.x) * scale).pack()),
             canonical((Field51::unpack(point.y) * scale).pack()),
             {1}};
  }
  wipe(before.data(), before.size() * sizeof(Field51));  // A z tells of the scalar behind it.
}

PointBytes encode(const PlainPoint& point) {
  Words words = point.y;
  words[3] |= point.x[0] << 63;
  return std::bit_cast<PointBytes>(words);
}

// The binary algorithm for the Jacobi symbol (a / n), on two halves of 128 bits. Taking out a 2
// flips the sign where n is 3 or 5 mod 8, and a swap does where both are 3 mod 4.
bool is_square_vartime(const Words& value) {
  auto [a_low, a_high] = std::bit_cast<std::array<Wide, 2>>(value);
  Wide n_low = -Wide{19};
  Wide n_high = ~Wide{0} >> 1;
  std::uint64_t flips = 0;  // In bit 1.
  while ((a_low | a_high) != 0) {
    const int twos = std::countr_zero(static_cast<std::uint64_t>(a_low) | ~kLow63) & 63;
    a_low = a_low >> twos | Wide{static_cast<std::uint64_t>(a_high) << 1 << (63 - twos)} << 64;
    a_high >>= twos;
    const auto n = static_cast<std::uint64_t>(n_low);
    flips ^= (twos << 1) & (n ^ n >> 1);
    if ((a_low & 1) == 0) continue;

    // a becomes |a - n| and n the smaller, with masks: a branch here is never predicted.
    const Wide low = a_low - n_low;
    const Wide high = a_high - n_high - (a_low < n_low ? 1 : 0);
    const auto swap = static_cast<Wide>(static_cast<SignedWide>(high) >> 127);
    flips ^= static_cast<std::uint64_t>(swap & a_low) & n;
    n_low ^= swap & (n_low ^ a_low);
    n_high ^= swap & (n_high ^ a_high);
    a_low = (low ^ swap) - swap;
    a_high = (high ^ swap) + (low == 0 ? -swap : 0);
  }
  return (flips & 2) == 0;
}

}  // namespace qeep::edwards
