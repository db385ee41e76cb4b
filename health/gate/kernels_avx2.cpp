#include <algorithm>
#include <bit>
#include <limits>

#include "health/avx2.h"
#include "health/gate/kernels.h"

#if defined(__x86_64__)
namespace qeep::gate {
namespace {

using lanes::load;
using lanes::mask;
using lanes::store;

// Bit i is set where sample i + 1 equals sample i.
QEEP_HEALTH_AVX2 std::uint64_t repeats_of(const std::uint8_t* samples) {
  const std::uint64_t low = mask(_mm256_cmpeq_epi8(load(samples), load(samples + 1)));
  const std::uint64_t high = mask(_mm256_cmpeq_epi8(load(samples + 32), load(samples + 33)));
  return low | high << 32;
}

QEEP_HEALTH_AVX2 std::size_t pass_short_runs_avx2(ByteView samples, std::uint64_t cutoff,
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

QEEP_HEALTH_AVX2 std::size_t count_avx2(ByteView samples, std::uint8_t value) {
  const __m256i wanted = _mm256_set1_epi8(static_cast<char>(value));
  std::size_t count = 0;
  for (; samples.size() >= 32; samples = samples.subspan(32)) {
    count += std::popcount(mask(_mm256_cmpeq_epi8(load(samples.data()), wanted)));
  }
  return count + kPlainKernels.count(samples, value);
}

// The ranks of every second position.
QEEP_HEALTH_AVX2 inline __m256i alternate_ranks(const std::uint8_t* samples) {
  __m256i sum = _mm256_set1_epi16(std::numeric_limits<std::int16_t>::min());
#pragma GCC unroll 8
  for (std::size_t j = 0; j < kRankWeights.size(); ++j) {
    const __m256i weight = _mm256_set1_epi16(static_cast<std::int16_t>(kRankWeights[j]));
    sum = _mm256_add_epi16(sum, _mm256_mullo_epi16(load(samples + 2 * j), weight));
  }
  return sum;
}

QEEP_HEALTH_AVX2 void rank_avx2(const std::uint8_t* samples, std::span<std::int16_t> ranks) {
  for (; ranks.size() >= 32; ranks = ranks.subspan(32), samples += 32) {
    const __m256i even = alternate_ranks(samples);
    const __m256i odd = alternate_ranks(samples + 1);
    const __m256i low = _mm256_unpacklo_epi16(even, odd);
    const __m256i high = _mm256_unpackhi_epi16(even, odd);
    store(ranks.data(), _mm256_permute2x128_si256(low, high, 0x20));
    store(&ranks[16], _mm256_permute2x128_si256(low, high, 0x31));
  }
  kPlainKernels.rank(samples, ranks);
}

QEEP_HEALTH_AVX2 int highest_avx2(Ranks ranks) {
  __m256i highest = _mm256_set1_epi16(
      static_cast<std::int16_t>(kPlainKernels.highest(ranks.last(ranks.size() % 32))));
  for (; ranks.size() >= 32; ranks = ranks.subspan(32)) {
    highest = _mm256_max_epi16(highest, _mm256_max_epi16(load(ranks.data()), load(&ranks[16])));
  }
  std::array<std::int16_t, 16> each{};
  store(each.data(), highest);
  return kPlainKernels.highest(each);
}

QEEP_HEALTH_AVX2 std::size_t first_over_avx2(Ranks ranks, int floor) {
  if (floor < std::numeric_limits<std::int16_t>::min()) return 0;
  const __m256i floors = _mm256_set1_epi16(static_cast<std::int16_t>(floor));
  std::size_t i = 0;
  for (; i + 32 <= ranks.size(); i += 32) {
    const std::uint64_t low = mask(_mm256_cmpgt_epi16(load(&ranks[i]), floors));
    const std::uint64_t high = mask(_mm256_cmpgt_epi16(load(&ranks[i + 16]), floors));
    if ((low | high) != 0) return i + std::countr_zero(low | high << 32) / 2;
  }
  return i + kPlainKernels.first_over(ranks.subspan(i), floor);
}

QEEP_HEALTH_AVX2 PieceHash hash_piece_avx2(const std::uint8_t* samples, const std::uint8_t* key) {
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

const Kernels kAvx2Kernels{pass_short_runs_avx2, count_avx2,      rank_avx2,
                           highest_avx2,         first_over_avx2, hash_piece_avx2};

}  // namespace qeep::gate
#endif
