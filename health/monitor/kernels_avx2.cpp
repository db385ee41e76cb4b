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

  QEEP_AVX2 static __m256i quarter_sums(Bytes bytes) {
    return _mm256_sad_epu8(reinterpret_cast<__m256i>(bytes), _mm256_setzero_si256());
  }

  QEEP_AVX2 static void add_sums(Bytes a, Bytes b, Bytes c, Bytes d, std::uint32_t* counts) {
    // Each half then has two words for each vector, and then one double word.
    const __m256i words =
        _mm256_packus_epi32(_mm256_packus_epi32(quarter_sums(a), quarter_sums(b)),
                            _mm256_packus_epi32(quarter_sums(c), quarter_sums(d)));
    const __m256i halves = _mm256_madd_epi16(words, _mm256_set1_epi16(1));
    const __m128i sums =
        _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
    auto* place = reinterpret_cast<__m128i*>(counts);
    _mm_storeu_si128(place, _mm_add_epi32(_mm_loadu_si128(place), sums));
  }
};

}  // namespace

constinit const Kernels kAvx2Kernels = KernelsOver<Avx2Lanes>::table();

}  // namespace qeep::monitor
#endif
