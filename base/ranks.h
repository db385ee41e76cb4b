// Ranks pick places in a stream by its content, so that a copy has them at the same samples however
// it is aligned. A position's rank is a 16-bit hash of the samples that start there.
//
// The ledger stores fingerprints of the places that they pick, so ranks must never change.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/cpu.h"

namespace qeep {

inline constexpr std::size_t kRankedSamples = 16;
// Arbitrary odd numbers that add up to 0, so that a run of equal samples has kLowestRank.
inline constexpr std::array<std::uint16_t, kRankedSamples / 2> kRankWeights{
    0x9e37, 0x79b9, 0x7f4b, 0x7c15, 0xf39d, 0xc061, 0x5ced, 0xdbc5};
inline constexpr int kLowestRank = INT16_MIN;

using Ranks = std::span<const std::int16_t>;

// In a plain and an AVX2 form, which give the same results.
struct RankKernels {
  // Reads kRankedSamples - 1 more samples than there are ranks.
  void (*rank)(const std::uint8_t* samples, std::span<std::int16_t> ranks);
  int (*highest)(Ranks ranks);
  // The index of the first rank over `floor`, or the number of ranks.
  std::size_t (*first_over)(Ranks ranks, int floor);

  std::size_t first_highest(Ranks ranks) const { return first_over(ranks, highest(ranks) - 1); }
};

const RankKernels& rank_kernels_for(const CpuFeatures& cpu);

}  // namespace qeep
