#include "base/ranks.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "base/avx2.h"

namespace qeep {
namespace {

static_assert(std::accumulate(kRankWeights.begin(), kRankWeights.end(), 0) % 0x10000 == 0);

void rank_plain(const std::uint8_t* samples, std::span<std::int16_t> ranks) {
  for (std::int16_t& rank : ranks) {
    std::uint32_t sum = 0x8000;
#pragma GCC unroll 8
    for (std::size_t j = 0; j < kRankWeights.size(); ++j) {
      sum += kRankWeights[j] * (samples[2 * j] + 256U * samples[2 * j + 1]);
    }
    rank = static_cast<std::int16_t>(sum);
    ++samples;
  }
}

int highest_plain(Ranks ranks) {
  int highest = std::numeric_limits<std::int16_t>::min();
  for (const int rank : ranks) highest = std::max(highest, rank);
  return highest;
}

std::size_t first_over_plain(Ranks ranks, int floor) {
  return std::ranges::find_if(ranks, [floor](int rank) { return rank > floor; }) - ranks.begin();
}

#if defined(__x86_64__)
using lanes::load;
using lanes::mask;
using lanes::store;

// The ranks of every second position.
QEEP_AVX2 inline __m256i alternate_ranks(const std::uint8_t* samples) {
  __m256i sum = _mm256_set1_epi16(std::numeric_limits<std::int16_t>::min());
#pragma GCC unroll 8
  for (std::size_t j = 0; j < kRankWeights.size(); ++j) {
    const __m256i weight = _mm256_set1_epi16(static_cast<std::int16_t>(kRankWeights[j]));
    sum = _mm256_add_epi16(sum, _mm256_mullo_epi16(load(samples + 2 * j), weight));
  }
  return sum;
}

QEEP_AVX2 void rank_avx2(const std::uint8_t* samples, std::span<std::int16_t> ranks) {
  for (; ranks.size() >= 32; ranks = ranks.subspan(32), samples += 32) {
    const __m256i even = alternate_ranks(samples);
    const __m256i odd = alternate_ranks(samples + 1);
    const __m256i low = _mm256_unpacklo_epi16(even, odd);
    const __m256i high = _mm256_unpackhi_epi16(even, odd);
    store(ranks.data(), _mm256_permute2x128_si256(low, high, 0x20));
    store(&ranks[16], _mm256_permute2x128_si256(low, high, 0x31));
  }
  rank_plain(samples, ranks);
}

QEEP_AVX2 int highest_avx2(Ranks ranks) {
  __m256i highest =
      _mm256_set1_epi16(static_cast<std::int16_t>(highest_plain(ranks.last(ranks.size() % 32))));
  for (; ranks.size() >= 32; ranks = ranks.subspan(32)) {
    highest = _mm256_max_epi16(highest, _mm256_max_epi16(load(ranks.data()), load(&ranks[16])));
  }
  std::array<std::int16_t, 16> each{};
  store(each.data(), highest);
  return highest_plain(each);
}

QEEP_AVX2 std::size_t first_over_avx2(Ranks ranks, int floor) {
  if (floor < std::numeric_limits<std::int16_t>::min()) return 0;
  const __m256i floors = _mm256_set1_epi16(static_cast<std::int16_t>(floor));
  std::size_t i = 0;
  for (; i + 32 <= ranks.size(); i += 32) {
    const std::uint64_t low = mask(_mm256_cmpgt_epi16(load(&ranks[i]), floors));
    const std::uint64_t high = mask(_mm256_cmpgt_epi16(load(&ranks[i + 16]), floors));
    if ((low | high) != 0) return i + std::countr_zero(low | high << 32) / 2;
  }
  return i + first_over_plain(ranks.subspan(i), floor);
}
#endif

}  // namespace

const RankKernels& rank_kernels_for([[maybe_unused]] const CpuFeatures& cpu) {
  static constexpr RankKernels kPlain{rank_plain, highest_plain, first_over_plain};
#if defined(__x86_64__)
  static constexpr RankKernels kAvx2{rank_avx2, highest_avx2, first_over_avx2};
  if (cpu.avx2) return kAvx2;
#endif
  return kPlain;
}

}  // namespace qeep
