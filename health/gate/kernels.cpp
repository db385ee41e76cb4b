#include "health/gate/kernels.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>

namespace qeep::gate {
namespace {

static_assert(std::accumulate(kRankWeights.begin(), kRankWeights.end(), 0) % 0x10000 == 0);

// The caller's own loop is the plain form.
std::size_t pass_no_runs(ByteView /*samples*/, std::uint64_t /*cutoff*/, std::uint64_t& /*run*/) {
  return 0;
}

std::size_t count_plain(ByteView samples, std::uint8_t value) {
  std::size_t count = 0;
  for (const std::uint8_t sample : samples) count += static_cast<std::size_t>(sample == value);
  return count;
}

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

std::uint32_t word_at(const std::uint8_t* bytes) {
  std::uint32_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

PieceHash hash_piece_plain(const std::uint8_t* samples, const std::uint8_t* key) {
  PieceHash sums{};
  for (std::uint64_t& sum : sums) {
    for (std::size_t i = 0; i < kPieceSamples; i += 8) {
      const std::uint32_t low = word_at(samples + i) + word_at(key + i);
      const std::uint32_t high = word_at(samples + i + 4) + word_at(key + i + 4);
      sum += std::uint64_t{low} * high;
    }
    key += 8;
  }
  return sums;
}

}  // namespace

const Kernels kPlainKernels{pass_no_runs,  count_plain,      rank_plain,
                            highest_plain, first_over_plain, hash_piece_plain};

const Kernels& kernels_for([[maybe_unused]] const CpuFeatures& cpu) {
#if defined(__x86_64__)
  if (cpu.avx2) return kAvx2Kernels;
#endif
  return kPlainKernels;
}

}  // namespace qeep::gate
