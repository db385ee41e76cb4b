// The field on AVX2: four independent elements, each in ten limbs of 26 and 25 bits by turns.
// field.h states what a field must offer. avx2.h has the real `Lane`, which has:
//   Word           four 64-bit numbers
//   times(a, b)    the products of their low 32 bits
//   settle(word)   makes the compiler finish a sum where it stands
#pragma once

#include "vrfd/edwards/words.h"

namespace qeep::edwards {

// At magnitude m a limb is below 1.01 m times its range. The multiplier reads 32 bits, and the
// right factor is taken times 19: 19 * 3.03 * 2^26 < 2^32. With 8 on the left, the largest column
// is below 125 * 8.08 * 3.03 * 2^52 < 2^64.
template <typename Lane>
struct alignas(32) Field25x4Of {
  using Word = typename Lane::Word;
  static constexpr std::size_t kLanes = 4;
  static constexpr int kLimbs = 10;

  std::array<Word, kLimbs> limb;

  static Field25x4Of unpack(const std::array<Word, 4>& words) {
    Field25x4Of out;
#pragma GCC unroll 10
    for (int i = 0; i < kLimbs; ++i) {
      const int shift = offset(i) % 64;
      Word bits = words[offset(i) / 64] >> shift;
      if (shift + width(i) > 64) bits |= words[offset(i) / 64 + 1] << (64 - shift);
      out.limb[i] = i == kLimbs - 1 ? bits : bits & mask(i);
    }
    return out;
  }

  std::array<Word, 4> pack() const {
    const std::array<Word, kLimbs> l = exact().limb;
    std::array<Word, 4> words{};
#pragma GCC unroll 10
    for (int i = 0; i < kLimbs; ++i) {
      const int shift = offset(i) % 64;
      words[offset(i) / 64] |= l[i] << shift;
      if (shift + width(i) > 64) words[offset(i) / 64 + 1] |= l[i] >> (64 - shift);
    }
    return words;
  }

  // With every limb but the last in its own bits.
  [[gnu::always_inline]] Field25x4Of exact() const {
    Field25x4Of out = *this;
#pragma GCC unroll 10
    for (int i = 0; i < kLimbs; ++i) out.carry_from((i + kLimbs - 1) % kLimbs);
    return out;
  }

  static Field25x4Of select(const Word& chosen, const Field25x4Of& yes, const Field25x4Of& no) {
    Field25x4Of out;
#pragma GCC unroll 10
    for (int i = 0; i < kLimbs; ++i) out.limb[i] = (yes.limb[i] & chosen) | (no.limb[i] & ~chosen);
    return out;
  }

  [[gnu::always_inline]] Field25x4Of operator+(const Field25x4Of& b) const {
    Field25x4Of out;
#pragma GCC unroll 10
    for (int i = 0; i < kLimbs; ++i) out.limb[i] = limb[i] + b.limb[i];
    return out;
  }

  // Adding 2p keeps every limb positive.
  [[gnu::always_inline]] Field25x4Of operator-(const Field25x4Of& b) const {
    Field25x4Of out;
#pragma GCC unroll 10
    for (int i = 0; i < kLimbs; ++i) {
      out.limb[i] = limb[i] + (2 * mask(i) - (i == 0 ? 36 : 0)) - b.limb[i];
    }
    return out;
  }

  // Two odd limbs meet half a bit above a limb's place, so their product counts twice. What
  // passes the last limb comes round times 19.
  [[gnu::noinline]] Field25x4Of operator*(const Field25x4Of& b) const {
    std::array<Word, kLimbs> b19;
#pragma GCC unroll 10
    for (int j = 1; j < kLimbs; ++j) b19[j] = Lane::times(b.limb[j], Word{} + 19);
    Field25x4Of sum{};
#pragma GCC unroll 10
    for (int i = 0; i < kLimbs; ++i) {
      asm("" : : "r"(b19.data()) : "memory");  // The sums need the registers more than b does.
      const Word once = limb[i];
      const Word twice = once + once;
#pragma GCC unroll 10
      for (int j = 0; j < kLimbs; ++j) {
        sum.gather(i + j, (i & j & 1) != 0 ? twice : once, i + j < kLimbs ? b.limb[j] : b19[j]);
      }
    }
    return sum.carried();
  }

  [[gnu::noinline]] Field25x4Of squared() const {
    std::array<Word, kLimbs> a19;
#pragma GCC unroll 10
    for (int j = kLimbs / 2; j < kLimbs; ++j) a19[j] = Lane::times(limb[j], Word{} + 19);
    Field25x4Of sum{};
#pragma GCC unroll 10
    for (int i = 0; i < kLimbs; ++i) {
      asm("" : : "r"(a19.data()) : "memory");
      const Word once = limb[i];
      const Word twice = once + once;
      const std::array<Word, 3> doubled{once, twice, twice + twice};
#pragma GCC unroll 10
      for (int j = i; j < kLimbs; ++j) {
        sum.gather(i + j, doubled[(i & j & 1) + (i == j ? 0 : 1)],
                   i + j < kLimbs ? limb[j] : a19[j]);
      }
    }
    return sum.carried();
  }

  [[gnu::always_inline]] Field25x4Of narrowed() const {
    Field25x4Of out;
    out.limb[0] = (limb[0] & mask(0)) + Lane::times(limb[9] >> width(9), Word{} + 19);
#pragma GCC unroll 10
    for (int i = 1; i < kLimbs; ++i) {
      out.limb[i] = (limb[i] & mask(i)) + (limb[i - 1] >> width(i - 1));
    }
    return out;
  }

 private:
  static constexpr int width(int i) { return 26 - i % 2; }
  static constexpr int offset(int i) { return (51 * i + 1) / 2; }
  static constexpr std::uint64_t mask(int i) { return (std::uint64_t{1} << width(i)) - 1; }

  [[gnu::always_inline]] void gather(int column, const Word& a, const Word& b) {
    Word sum = limb[column % kLimbs] + Lane::times(a, b);
    Lane::settle(sum);  // Left free, the compiler makes all the products first and spills them.
    limb[column % kLimbs] = sum;
  }

  [[gnu::always_inline]] void carry_from(int i) {
    const Word carry = limb[i] >> width(i);
    limb[i] &= mask(i);
    limb[(i + 1) % kLimbs] += i == kLimbs - 1 ? carry + (carry << 1) + (carry << 4) : carry;
  }

  // Two chains run side by side, from limbs 0 and 5.
  [[gnu::always_inline]] Field25x4Of carried() {
#pragma GCC unroll 6
    for (int i = 0; i <= kLimbs / 2; ++i) {
      carry_from(i);
      carry_from((i + kLimbs / 2) % kLimbs);
    }
    Field25x4Of out;
#pragma GCC unroll 10
    for (int i = 0; i < kLimbs; ++i) out.limb[i] = limb[i];
    return out;
  }
};

}  // namespace qeep::edwards
