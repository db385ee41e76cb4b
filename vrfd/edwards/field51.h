// The portable field: five limbs of 51 bits. field.h states what a field must offer.
#pragma once

#include "vrfd/edwards/words.h"

namespace qeep::edwards {

// At magnitude m a limb is below m (2^51 + 2^18). Products take limbs of up to 2^54: a column is
// then below 77 * 2^108, and the last one's carry, times 19, still fits a word.
struct Field51 {
  using Word = std::uint64_t;
  static constexpr std::size_t kLanes = 1;
  static constexpr Word kMask = (Word{1} << 51) - 1;

  std::array<Word, 5> limb;

  static Field51 unpack(const Words& w) {
    return {{w[0] & kMask, (w[0] >> 51 | w[1] << 13) & kMask, (w[1] >> 38 | w[2] << 26) & kMask,
             (w[2] >> 25 | w[3] << 39) & kMask, w[3] >> 12}};
  }

  Words pack() const {
    std::array<Word, 5> l = limb;
    l[0] += 19 * (l[4] >> 51);
    l[4] &= kMask;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 4; ++i) {
      l[i + 1] += l[i] >> 51;
      l[i] &= kMask;
    }
    return {l[0] | l[1] << 51, l[1] >> 13 | l[2] << 38, l[2] >> 26 | l[3] << 25,
            l[3] >> 39 | l[4] << 12};
  }

  static Field51 select(Word mask, const Field51& yes, Field51 no) {
    for (std::size_t i = 0; i < 5; ++i) no.limb[i] ^= (no.limb[i] ^ yes.limb[i]) & mask;
    return no;
  }

  Field51 operator+(const Field51& other) const {
    const auto& a = limb;
    const auto& b = other.limb;
    return {{a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3], a[4] + b[4]}};
  }

  // Adding 2p keeps every limb positive.
  Field51 operator-(const Field51& other) const {
    const auto& b = other.limb;
    constexpr Word kTop = 2 * kMask;
    return *this + Field51{{kTop - 36 - b[0], kTop - b[1], kTop - b[2], kTop - b[3], kTop - b[4]}};
  }

  Field51 operator*(const Field51& other) const {
    const auto [a0, a1, a2, a3, a4] = limb;
    const auto [b0, b1, b2, b3, b4] = other.limb;
    const auto [c1, c2, c3, c4] = Words{19 * b1, 19 * b2, 19 * b3, 19 * b4};
    return carry(Wide{a0} * b0 + Wide{a1} * c4 + Wide{a2} * c3 + Wide{a3} * c2 + Wide{a4} * c1,
                 Wide{a0} * b1 + Wide{a1} * b0 + Wide{a2} * c4 + Wide{a3} * c3 + Wide{a4} * c2,
                 Wide{a0} * b2 + Wide{a1} * b1 + Wide{a2} * b0 + Wide{a3} * c4 + Wide{a4} * c3,
                 Wide{a0} * b3 + Wide{a1} * b2 + Wide{a2} * b1 + Wide{a3} * b0 + Wide{a4} * c4,
                 Wide{a0} * b4 + Wide{a1} * b3 + Wide{a2} * b2 + Wide{a3} * b1 + Wide{a4} * b0);
  }

  Field51 squared() const {
    const auto [a0, a1, a2, a3, a4] = limb;
    const auto [d0, d1, d2, d3] = Words{2 * a0, 2 * a1, 2 * a2, 2 * a3};
    const Word c3 = 19 * a3;
    const Word c4 = 19 * a4;
    return carry(Wide{a0} * a0 + Wide{d1} * c4 + Wide{d2} * c3,
                 Wide{d0} * a1 + Wide{d2} * c4 + Wide{a3} * c3,
                 Wide{d0} * a2 + Wide{a1} * a1 + Wide{d3} * c4,
                 Wide{d0} * a3 + Wide{d1} * a2 + Wide{a4} * c4,
                 Wide{d0} * a4 + Wide{d1} * a3 + Wide{a2} * a2);
  }

  Field51 narrowed() const { return *this; }

 private:
  [[gnu::always_inline]] static Field51 carry(Wide c0, Wide c1, Wide c2, Wide c3, Wide c4) {
    const auto low = [](Wide column) { return static_cast<Word>(column) & kMask; };
    const auto high = [](Wide column) { return static_cast<Word>(column >> 51); };
    const Word l0 = low(c0) + 19 * high(c4);
    const Word l1 = low(c1) + high(c0);
    const Word l2 = low(c2) + high(c1);
    const Word l3 = low(c3) + high(c2);
    const Word l4 = low(c4) + high(c3);
    return {{(l0 & kMask) + 19 * (l4 >> 51), (l1 & kMask) + (l0 >> 51), (l2 & kMask) + (l1 >> 51),
             (l3 & kMask) + (l2 >> 51), (l4 & kMask) + (l3 >> 51)}};
  }
};

}  // namespace qeep::edwards
