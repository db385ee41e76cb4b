#include <algorithm>
#include <bit>

#include "base/avx2.h"
#include "health/gate/kernels.h"

#if defined(__x86_64__)
namespace qeep::gate {
namespace {

using lanes::load;
using lanes::mask;
using lanes::store;

// Bit i is set where sample i + 1 equals sample i.
QEEP_AVX2 std::uint64_t repeats_of(const std::uint8_t* samples) {
  const std::uint64_t low = mask(_mm256_cmpeq_epi8(load(samples), load(samples + 1)));
  const std::uint64_t high = mask(_mm256_cmpeq_epi8(load(samples + 32), load(samples + 33)));
  return low | high << 32;
}

QEEP_AVX2 std::size_t pass_short_runs_avx2(ByteView samples, std::uint64_t cutoff,
                                           std::uint64_t& run) {
  // ANDing a mask with itself under these shifts leaves a bit where cutoff - 1 were set in a row.
  // A longer row than 64 can only cross masks, and `length` follows those.
  std::array<std::uint64_t, 6> shifts{};
  std::uint64_t covered = 1;
  for (std::uint64_t& shift : shifts) {
    shift = std::min(covered, cutoff - 1 - covered);
    covered += shift;
  }
  const std::uint64_t inner = covered == cutoff - 1 ? ~std::uint64_t{0} : 0;

  std::uint64_t length = run;
  std::size_t passed = 0;
  for (; passed + 64 < samples.size(); passed += 64) {
    const std::uint64_t repeats = repeats_of(&samples[passed]);
    std::uint64_t rows = repeats & inner;
#pragma GCC unroll 6
    for (const std::uint64_t shift : shifts) rows &= rows >> shift;
    length += std::countr_one(repeats);
    if (rows != 0 || length >= cutoff) {
      length -= std::countr_one(repeats);
      break;
    }
    if (~repeats != 0) length = 1 + std::countl_one(repeats);
  }
  run = length;
  return passed;
}

QEEP_AVX2 std::size_t count_avx2(ByteView samples, std::uint8_t value) {
  const __m256i wanted = _mm256_set1_epi8(static_cast<char>(value));
  std::size_t count = 0;
  for (; samples.size() >= 32; samples = samples.subspan(32)) {
    count += std::popcount(mask(_mm256_cmpeq_epi8(load(samples.data()), wanted)));
  }
  return count + kPlainKernels.count(samples, value);
}

QEEP_AVX2 PieceHash hash_piece_avx2(const std::uint8_t* samples, const std::uint8_t* key) {
  PieceHash sums{};
  for (std::uint64_t& sum : sums) {
    __m256i total = _mm256_setzero_si256();
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kPieceSamples; i += 32) {
      const __m256i keyed = _mm256_add_epi32(load(samples + i), load(key + i));
      total = _mm256_add_epi64(total, _mm256_mul_epu32(keyed, _mm256_srli_epi64(keyed, 32)));
    }
    std::array<std::uint64_t, 4> each{};
    store(each.data(), total);
    sum = each[0] + each[1] + each[2] + each[3];
    key += 8;
  }
  return sums;
}

}  // namespace

const Kernels kAvx2Kernels{pass_short_runs_avx2, count_avx2, hash_piece_avx2};

}  // namespace qeep::gate
#endif
