// The field on IFMA, and the curve templates, compiled for AVX-512. This is a file's first include
// from vrfd/edwards/ and its last from anywhere else. All that follows may use AVX-512.
#pragma once

#include "vrfd/edwards/shared.h"

#if !defined(__clang__)  // Clang is given the target on its command line.
#pragma GCC target("avx512f,avx512ifma,bmi,bmi2")
#endif

#include "vrfd/edwards/edwards_curve.h"
#include "vrfd/edwards/field51x8.h"

namespace qeep::edwards {

// NOLINTBEGIN(*-casting): the intrinsics' type differs from Word only in sign.
struct IfmaLane {
  using Word [[gnu::vector_size(64)]] = std::uint64_t;

  [[gnu::always_inline]] static void add_low(Word& sum, const Word& a, const Word& b) {
    sum = Word(_mm512_madd52lo_epu64(__m512i(sum), __m512i(a), __m512i(b)));
  }
  [[gnu::always_inline]] static void add_high(Word& sum, const Word& a, const Word& b) {
    sum = Word(_mm512_madd52hi_epu64(__m512i(sum), __m512i(a), __m512i(b)));
  }
};
// NOLINTEND(*-casting)

using IfmaField = Field51x8<IfmaLane>;

}  // namespace qeep::edwards
