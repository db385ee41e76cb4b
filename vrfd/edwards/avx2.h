// The fields on AVX2 and on MULX, and the curve templates, compiled for AVX2. This is a file's
// first include from vrfd/edwards/ and its last from anywhere else. All that follows may use AVX2.
#pragma once

#include "vrfd/edwards/shared.h"

#if !defined(__clang__)  // Clang is given the target on its command line.
#pragma GCC target("avx2,bmi,bmi2")
#endif

#include "vrfd/edwards/edwards_curve.h"
#include "vrfd/edwards/field25x4.h"
#include "vrfd/edwards/field64.h"

namespace qeep::edwards {

// NOLINTBEGIN(*-casting): the intrinsic's type differs from Word only in sign.
struct Avx2Lane {
  using Word [[gnu::vector_size(32)]] = std::uint64_t;

  [[gnu::always_inline]] static Word times(const Word& a, const Word& b) {
    return Word(_mm256_mul_epu32(__m256i(a), __m256i(b)));
  }
  [[gnu::always_inline, gnu::target("avx2")]] static void settle(Word& word) {
    asm volatile("" : "+x"(word));
  }
};
// NOLINTEND(*-casting)

using Field25x4 = Field25x4Of<Avx2Lane>;

}  // namespace qeep::edwards
