// The field on x86-64 with MULX and ADX: four whole words. field.h states what a field must offer.
// Include it through avx2.h.
#pragma once

#include "vrfd/edwards/words.h"

namespace qeep::edwards {

// Any 256-bit value is allowed, and a carry out is worth 2^256 = 38. Magnitude 1 means below
// 2^255 + 2^230: with that on the right of a sum or a difference, the 38 cannot carry out again.
struct Field64 {
  using Word = std::uint64_t;
  using Chunk [[gnu::vector_size(32)]] = std::uint32_t;
  static constexpr std::size_t kLanes = 1;

  Word w0, w1, w2, w3;

  static Field64 unpack(const Words& w) { return {w[0], w[1], w[2], w[3]}; }
  Words pack() const { return {w0, w1, w2, w3}; }

  static Field64 select(Word mask, const Field64& yes, const Field64& no) {
    const auto pick = [mask](Word a, Word b) { return opaque(b ^ ((a ^ b) & mask)); };
    return {pick(yes.w0, no.w0), pick(yes.w1, no.w1), pick(yes.w2, no.w2), pick(yes.w3, no.w3)};
  }

  [[gnu::always_inline]] Field64 operator+(const Field64& b) const {
    Field64 r = *this;
    Word fold = 0;
    asm("add %[b0], %[r0]; adc %[b1], %[r1]; adc %[b2], %[r2]; adc %[b3], %[r3];"
        "sbb %[fold], %[fold]; and $38, %[fold];"
        "add %[fold], %[r0]; adc $0, %[r1]; adc $0, %[r2]; adc $0, %[r3]"
        : [r0] "+&r"(r.w0), [r1] "+&r"(r.w1), [r2] "+&r"(r.w2), [r3] "+&r"(r.w3), [fold] "=r"(fold)
        : [b0] "rm"(b.w0), [b1] "rm"(b.w1), [b2] "rm"(b.w2), [b3] "rm"(b.w3)
        : "cc");
    return r;
  }

  [[gnu::always_inline]] Field64 operator-(const Field64& b) const {
    Field64 r = *this;
    Word fold = 0;
    asm("sub %[b0], %[r0]; sbb %[b1], %[r1]; sbb %[b2], %[r2]; sbb %[b3], %[r3];"
        "sbb %[fold], %[fold]; and $38, %[fold];"
        "sub %[fold], %[r0]; sbb $0, %[r1]; sbb $0, %[r2]; sbb $0, %[r3]"
        : [r0] "+&r"(r.w0), [r1] "+&r"(r.w1), [r2] "+&r"(r.w2), [r3] "+&r"(r.w3), [fold] "=r"(fold)
        : [b0] "rm"(b.w0), [b1] "rm"(b.w1), [b2] "rm"(b.w2), [b3] "rm"(b.w3)
        : "cc");
    return r;
  }

  [[gnu::always_inline]] Field64 operator*(const Field64& b) const {
    Field64 low{};
    Field64 high{};
    Word spare = 0;
    asm("mulx %[b0], %[r0], %[r1];"
        "mulx %[b1], %[t], %[r2]; add %[t], %[r1];"
        "mulx %[b2], %[t], %[r3]; adc %[t], %[r2];"
        "mulx %[b3], %[t], %[r4]; adc %[t], %[r3]; adc $0, %[r4]"
        : [r0] "=&r"(low.w0), [r1] "=&r"(low.w1), [r2] "=&r"(low.w2), [r3] "=&r"(low.w3),
          [r4] "=&r"(high.w0), [t] "=&r"(spare)
        : "d"(w0), [b0] "rm"(b.w0), [b1] "rm"(b.w1), [b2] "rm"(b.w2), [b3] "rm"(b.w3)
        : "cc");
    high.w1 = add_row(low.w1, low.w2, low.w3, high.w0, w1, b);
    high.w2 = add_row(low.w2, low.w3, high.w0, high.w1, w2, b);
    high.w3 = add_row(low.w3, high.w0, high.w1, high.w2, w3, b);
    return reduce(low, high);
  }

  [[gnu::always_inline]] Field64 squared() const {
    Field64 low{};
    Field64 high{};
    Word t = 0;
    Word u = 0;
    // The six products of two different words.
    asm("mulx %[a1], %[r1], %[r2];"
        "mulx %[a2], %[t], %[r3]; add %[t], %[r2];"
        "mulx %[a3], %[t], %[r4]; adc %[t], %[r3]; adc $0, %[r4]"
        : [r1] "=&r"(low.w1), [r2] "=&r"(low.w2), [r3] "=&r"(low.w3), [r4] "=&r"(high.w0),
          [t] "=&r"(t)
        : "d"(w0), [a1] "rm"(w1), [a2] "rm"(w2), [a3] "rm"(w3)
        : "cc");
    Word factor = w1;
    asm("mulx %[a2], %[t], %[u]; mulx %[a3], %[r6], %[r5]; add %[r6], %[u]; adc $0, %[r5];"
        "add %[t], %[r3]; adc %[u], %[r4];"
        "mov %[a2], %%rdx; mulx %[a3], %[t], %[r6]; adc %[t], %[r5]; adc $0, %[r6]"
        : [r3] "+&r"(low.w3), [r4] "+&r"(high.w0), [r5] "=&r"(high.w1), [r6] "=&r"(high.w2),
          [t] "=&r"(t), [u] "=&r"(u), "+&d"(factor)
        : [a2] "rm"(w2), [a3] "rm"(w3)
        : "cc");
    // One carry chain doubles them while the other adds the four squares.
    factor = w0;
    asm("xor %k[r7], %k[r7]; mulx %%rdx, %[r0], %[t]; adcx %[r1], %[r1]; adox %[t], %[r1];"
        "mov %[a1], %%rdx; mulx %%rdx, %%rdx, %[t];"
        "adcx %[r2], %[r2]; adox %%rdx, %[r2]; adcx %[r3], %[r3]; adox %[t], %[r3];"
        "mov %[a2], %%rdx; mulx %%rdx, %%rdx, %[t];"
        "adcx %[r4], %[r4]; adox %%rdx, %[r4]; adcx %[r5], %[r5]; adox %[t], %[r5];"
        "mov %[a3], %%rdx; mulx %%rdx, %%rdx, %[t];"
        "adcx %[r6], %[r6]; adox %%rdx, %[r6]; adcx %[r7], %[r7]; adox %[t], %[r7]"
        : [r0] "=&r"(low.w0), [r1] "+&r"(low.w1), [r2] "+&r"(low.w2), [r3] "+&r"(low.w3),
          [r4] "+&r"(high.w0), [r5] "+&r"(high.w1), [r6] "+&r"(high.w2), [r7] "=&r"(high.w3),
          [t] "=&r"(t), "+&d"(factor)
        : [a1] "rm"(w1), [a2] "rm"(w2), [a3] "rm"(w3)
        : "cc");
    return reduce(low, high);
  }

  Field64 narrowed() const { return *this; }

 private:
  // Adds a * b to the four words, and returns the fifth.
  [[gnu::always_inline]] static Word add_row(Word& r0, Word& r1, Word& r2, Word& r3, Word a,
                                             const Field64& b) {
    Word top = 0;
    Word low = 0;
    Word high = 0;
    asm("xor %k[top], %k[top];"
        "mulx %[b0], %[low], %[high]; adcx %[low], %[r0]; adox %[high], %[r1];"
        "mulx %[b1], %[low], %[high]; adcx %[low], %[r1]; adox %[high], %[r2];"
        "mulx %[b2], %[low], %[high]; adcx %[low], %[r2]; adox %[high], %[r3];"
        "mulx %[b3], %[low], %[high]; adcx %[low], %[r3]; adox %[top], %[high];"
        "adcx %[high], %[top]"
        : [r0] "+&r"(r0), [r1] "+&r"(r1), [r2] "+&r"(r2), [r3] "+&r"(r3), [top] "=&r"(top),
          [low] "=&r"(low), [high] "=&r"(high)
        : "d"(a), [b0] "rm"(b.w0), [b1] "rm"(b.w1), [b2] "rm"(b.w2), [b3] "rm"(b.w3)
        : "cc");
    return top;
  }

  // low + 2^256 high, at magnitude 1. The top word goes first, so that what it leaves over 2^255
  // can join the same carry chains as the rest.
  [[gnu::always_inline]] static Field64 reduce(Field64 low, Field64 high) {
    Word spare = 0;
    asm("mulx %[top], %[low], %[top]; add %[low], %[r3]; adc $0, %[top];"
        "btr $63, %[r3]; adc %[top], %[top]; imul $19, %[top], %[top];"
        "xor %k[low], %k[low]; adox %[top], %[r0];"
        "mulx %[h0], %[low], %[top]; adcx %[low], %[r0]; adox %[top], %[r1];"
        "mulx %[h1], %[low], %[top]; adcx %[low], %[r1]; adox %[top], %[r2];"
        "mulx %[h2], %[low], %[top]; adcx %[low], %[r2]; adox %[top], %[r3]; adc $0, %[r3]"
        : [r0] "+&r"(low.w0), [r1] "+&r"(low.w1), [r2] "+&r"(low.w2), [r3] "+&r"(low.w3),
          [h0] "+&r"(high.w0), [h1] "+&r"(high.w1), [h2] "+&r"(high.w2), [top] "+&r"(high.w3),
          [low] "=&r"(spare)
        : "d"(Word{38})
        : "cc");
    return low;
  }
};

}  // namespace qeep::edwards
