// The portable field: five limbs of 51 bits. field.h states what a field must offer.
#pragma once

#include "vrfd/edwards/words.h"

namespace qeep::edwards {

// At magnitude m a limb is below m (2^51 + 2^26). A column of a product is then below 77 * 2^107,
// and the last one's carry, times 19, still fits a word. The proof of that passes its own numbers
// for the two types.
template <typename Single, typename Double>
struct Field51Of {
  using Word = Single;
  using Chunk [[gnu::vector_size(16)]] = std::uint32_t;
  static constexpr std::size_t kLanes = 1;
  static constexpr std::uint64_t kMask = (std::uint64_t{1} << 51) - 1;

  std::array<Word, 5> limb;

  static Field51Of unpack(const Words& w) {
    return {{w[0] & kMask, (w[0] >> 51 | w[1] << 13) & kMask, (w[1] >> 38 | w[2] << 26) & kMask,
             (w[2] >> 25 | w[3] << 39) & kMask, w[3] >> 12}};
  }

  Words pack() const {
    const std::array<Word, 5> l = exact().limb;
    return {l[0] | l[1] << 51, l[1] >> 13 | l[2] << 38, l[2] >> 26 | l[3] << 25,
            l[3] >> 39 | l[4] << 12};
  }

  // With every limb but the last in its 51 bits.
  [[gnu::always_inline]] Field51Of exact() const {
    std::array<Word, 5> l = limb;
    l[0] += 19 * (l[4] >> 51);
    l[4] &= kMask;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 4; ++i) {
      l[i + 1] += l[i] >> 51;
      l[i] &= kMask;
    }
    return {l};
  }

  static Field51Of select(Word mask, const Field51Of& yes, Field51Of no) {
    for (std::size_t i = 0; i < 5; ++i) no.limb[i] ^= (no.limb[i] ^ yes.limb[i]) & mask;
    return no;
  }

  Field51Of operator+(const Field51Of& other) const {
    const auto& a = limb;
    const auto& b = other.limb;
    return {{a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3], a[4] + b[4]}};
  }

  // Adding 2p keeps every limb positive.
  Field51Of operator-(const Field51Of& other) const {
    const auto& b = other.limb;
    constexpr std::uint64_t kTop = 2 * kMask;
    return *this +
           Field51Of{{kTop - 36 - b[0], kTop - b[1], kTop - b[2], kTop - b[3], kTop - b[4]}};
  }

  Field51Of operator*(const Field51Of& other) const {
    const auto [a0, a1, a2, a3, a4] = limb;
    const auto [b0, b1, b2, b3, b4] = other.limb;
    const auto [c1, c2, c3, c4] = std::array{19 * b1, 19 * b2, 19 * b3, 19 * b4};
    return carry(
        Double{a0} * b0 + Double{a1} * c4 + Double{a2} * c3 + Double{a3} * c2 + Double{a4} * c1,
        Double{a0} * b1 + Double{a1} * b0 + Double{a2} * c4 + Double{a3} * c3 + Double{a4} * c2,
        Double{a0} * b2 + Double{a1} * b1 + Double{a2} * b0 + Double{a3} * c4 + Double{a4} * c3,
        Double{a0} * b3 + Double{a1} * b2 + Double{a2} * b1 + Double{a3} * b0 + Double{a4} * c4,
        Double{a0} * b4 + Double{a1} * b3 + Double{a2} * b2 + Double{a3} * b1 + Double{a4} * b0);
  }

  Field51Of squared() const {
    const auto [a0, a1, a2, a3, a4] = limb;
    const auto [d0, d1, d2, d3] = std::array{2 * a0, 2 * a1, 2 * a2, 2 * a3};
    const Word c3 = 19 * a3;
    const Word c4 = 19 * a4;
    return carry(Double{a0} * a0 + Double{d1} * c4 + Double{d2} * c3,
                 Double{d0} * a1 + Double{d2} * c4 + Double{a3} * c3,
                 Double{d0} * a2 + Double{a1} * a1 + Double{d3} * c4,
                 Double{d0} * a3 + Double{d1} * a2 + Double{a4} * c4,
                 Double{d0} * a4 + Double{d1} * a3 + Double{a2} * a2);
  }

  Field51Of narrowed() const { return *this; }

 private:
  [[gnu::always_inline]] static Field51Of carry(const Double& c0, const Double& c1,
                                                const Double& c2, const Double& c3,
                                                const Double& c4) {
    const auto low = [](const Double& column) { return static_cast<Word>(column & kMask); };
    const auto high = [](const Double& column) { return static_cast<Word>(column >> 51); };
    const Word l0 = low(c0) + 19 * high(c4);
    const Word l1 = low(c1) + high(c0);
    const Word l2 = low(c2) + high(c1);
    const Word l3 = low(c3) + high(c2);
    const Word l4 = low(c4) + high(c3);
    return {{(l0 & kMask) + 19 * (l4 >> 51), (l1 & kMask) + (l0 >> 51), (l2 & kMask) + (l1 >> 51),
             (l3 & kMask) + (l2 >> 51), (l4 & kMask) + (l3 >> 51)}};
  }
};

using Field51 = Field51Of<std::uint64_t, Wide>;

}  // namespace qeep::edwards
