#include "base/avx2.h"

#if defined(__x86_64__)
#define QEEP_LANES_TARGET QEEP_AVX2
#include "health/monitor/kernels_over.h"

namespace qeep::monitor {
namespace {

struct Avx2Lanes {
  using Bytes = std::uint8_t __attribute__((vector_size(32)));
  using Pairs = std::uint16_t __attribute__((vector_size(32)));
  using Half = std::uint8_t __attribute__((vector_size(16)));

  QEEP_AVX2 static Bytes ones(Bytes nibbles) {
    const __m256i table = _mm256_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4,  //
                                           0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
    return reinterpret_cast<Bytes>(_mm256_shuffle_epi8(table, reinterpret_cast<__m256i>(nibbles)));
  }

  QEEP_AVX2 static std::uint32_t sum(Bytes bytes) {
    const __m256i fours = _mm256_sad_epu8(reinterpret_cast<__m256i>(bytes), _mm256_setzero_si256());
    const __m128i twos =
        _mm_add_epi64(_mm256_castsi256_si128(fours), _mm256_extracti128_si256(fours, 1));
    return _mm_cvtsi128_si32(_mm_add_epi64(twos, _mm_unpackhi_epi64(twos, twos)));
  }
};

}  // namespace

constinit const Kernels kAvx2Kernels = KernelsOver<Avx2Lanes>::table();

}  // namespace qeep::monitor
#endif
