// The field on AVX-512 IFMA: eight independent elements, each in five limbs of 51 bits. field.h
// states what a field must offer.
//
// `Lane` has the type Word, of eight 64-bit numbers, and the two instructions:
//   add_low(sum, a, b)     adds the low 52 bits of a b to sum
//   add_high(sum, a, b)    adds the high 52 bits
// Both read only 52 bits of a and of b. ifma.h has the real ones, and the tests have a stand-in.
#pragma once

#include "vrfd/edwards/words.h"

namespace qeep::edwards {

// Factors are carried on their way into a product, and products are not carried on their way out.
// So a sum of products needs no carry of its own. At magnitude m a limb is below m 2^59.
template <typename Lane>
struct alignas(64) Field51x8 {
  using Word = typename Lane::Word;
  using Limbs = std::array<Word, 5>;
  static constexpr std::size_t kLanes = 8;
  static constexpr std::uint64_t kMask = (std::uint64_t{1} << 51) - 1;

  Limbs limb;

  [[gnu::always_inline]] static Field51x8 unpack(const std::array<Word, 4>& w) {
    return {{w[0] & kMask, (w[0] >> 51 | w[1] << 13) & kMask, (w[1] >> 38 | w[2] << 26) & kMask,
             (w[2] >> 25 | w[3] << 39) & kMask, w[3] >> 12}};
  }

  std::array<Word, 4> pack() const {
    const Limbs l = exact().limb;
    return {l[0] | l[1] << 51, l[1] >> 13 | l[2] << 38, l[2] >> 26 | l[3] << 25,
            l[3] >> 39 | l[4] << 12};
  }

  // With every limb but the last in its 51 bits.
  [[gnu::always_inline]] Field51x8 exact() const {
    Limbs l = limb;
    Lane::add_low(l[0], l[4] >> 51, Word{} + 19);
    l[4] &= kMask;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 4; ++i) {
      l[i + 1] += l[i] >> 51;
      l[i] &= kMask;
    }
    return {l};
  }

  static Field51x8 select(const Word& chosen, const Field51x8& yes, const Field51x8& no) {
    Field51x8 out;
#pragma GCC unroll 5
    for (std::size_t i = 0; i < 5; ++i) {
      out.limb[i] = (yes.limb[i] & chosen) | (no.limb[i] & ~chosen);
    }
    return out;
  }

  [[gnu::always_inline]] Field51x8 operator+(const Field51x8& b) const {
    Field51x8 out;
#pragma GCC unroll 5
    for (std::size_t i = 0; i < 5; ++i) out.limb[i] = limb[i] + b.limb[i];
    return out;
  }

  // Adding 512 p keeps every limb positive.
  [[gnu::always_inline]] Field51x8 operator-(const Field51x8& b) const {
    Field51x8 out;
#pragma GCC unroll 5
    for (std::size_t i = 0; i < 5; ++i) {
      out.limb[i] = limb[i] + 512 * (kMask - (i == 0 ? 18 : 0)) - b.limb[i];
    }
    return out;
  }

  [[gnu::noinline]] Field51x8 operator*(const Field51x8& other) const {
    const Limbs a = carried();
    const Limbs b = other.carried();
    Columns sum{};
    for_pairs([&](int i, int j) { Lane::add_high(sum[i + j + 1], a[i], b[j]); });
    double_all(sum);  // A high half begins at bit 52, which is worth 2 in the next column.
    for_pairs([&](int i, int j) { Lane::add_low(sum[i + j], a[i], b[j]); });
    return folded(sum);
  }

  // As above, with each product of two different limbs made once and counted twice.
  [[gnu::noinline]] Field51x8 squared() const {
    const Limbs a = carried();
    Columns sum{};
    for_pairs([&](int i, int j) {
      if (i < j) Lane::add_high(sum[i + j + 1], a[i], a[j]);
    });
    double_all(sum);
    for_pairs([&](int i, int j) {
      if (i < j) Lane::add_low(sum[i + j], a[i], a[j]);
      if (i == j) Lane::add_high(sum[i + j + 1], a[i], a[j]);
    });
    double_all(sum);
    for_pairs([&](int i, int j) {
      if (i == j) Lane::add_low(sum[i + j], a[i], a[j]);
    });
    return folded(sum);
  }

  Field51x8 narrowed() const { return *this; }

 private:
  using Columns = std::array<Word, 10>;

  // Every limb is then below 2^51 + 2^16, and so fits the multiplier.
  [[gnu::always_inline]] Limbs carried() const {
    Limbs out;
    out[0] = limb[0] & kMask;
    Lane::add_low(out[0], limb[4] >> 51, Word{} + 19);
#pragma GCC unroll 4
    for (std::size_t i = 1; i < 5; ++i) out[i] = (limb[i] & kMask) + (limb[i - 1] >> 51);
    return out;
  }

  template <typename Step>
  [[gnu::always_inline]] static void for_pairs(const Step& step) {
#pragma GCC unroll 25
    for (int pair = 0; pair < 25; ++pair) step(pair / 5, pair % 5);
  }

  [[gnu::always_inline]] static void double_all(Columns& sum) {
#pragma GCC unroll 10
    for (std::size_t i = 0; i < 10; ++i) sum[i] += sum[i];
  }

  // What passes the last limb comes round times 19. The fullest such column has four low halves
  // and five high ones: 19 (4 * 2^52 + 5 * 2^51) + 2^52 is 249 * 2^51, which is below 2^59.
  [[gnu::always_inline]] static Field51x8 folded(const Columns& sum) {
    Field51x8 out;
#pragma GCC unroll 5
    for (std::size_t i = 0; i < 5; ++i) {
      const Word& over = sum[i + 5];
      out.limb[i] = sum[i] + over + (over + over) + (over << 4);
    }
    return out;
  }
};

}  // namespace qeep::edwards
