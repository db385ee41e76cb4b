// For functions that run only where cpu_features().avx2 is set.
#pragma once

#if defined(__x86_64__)
#include <immintrin.h>

#include <cstdint>

#define QEEP_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

namespace qeep::lanes {

QEEP_AVX2 inline __m256i load(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}

QEEP_AVX2 inline void store(void* to, __m256i value) {
  _mm256_storeu_si256(static_cast<__m256i*>(to), value);
}

// The top bit of each byte.
QEEP_AVX2 inline std::uint32_t mask(__m256i bytes) {
  return static_cast<std::uint32_t>(_mm256_movemask_epi8(bytes));
}

}  // namespace qeep::lanes
#endif
