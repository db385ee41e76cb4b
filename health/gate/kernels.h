// The gate's inner loops, each in a plain and an AVX2 form that give the same results.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/bytes.h"
#include "base/cpu.h"

namespace qeep::gate {

// A rank is a 16-bit hash of the samples that start at a position. The weights are arbitrary odd
// numbers that add up to 0, so that a run of equal samples has the lowest rank.
inline constexpr std::size_t kRankedSamples = 16;
inline constexpr std::array<std::uint16_t, kRankedSamples / 2> kRankWeights{
    0x9e37, 0x79b9, 0x7f4b, 0x7c15, 0xf39d, 0xc061, 0x5ced, 0xdbc5};
using Ranks = std::span<const std::int16_t>;

// NH, the hash of UMAC, run twice under overlapping keys: two pieces collide with probability
// 2^-64.
inline constexpr std::size_t kPieceSamples = 1024;
inline constexpr std::size_t kPieceKeyBytes = kPieceSamples + 8;
using PieceHash = std::array<std::uint64_t, 2>;

struct Kernels {
  // Passes over samples after the first, which ends a run of length `run`, for as long as it can
  // tell cheaply that no run reaches `cutoff`. Returns how many it passed, and updates `run`.
  std::size_t (*pass_short_runs)(ByteView samples, std::uint64_t cutoff, std::uint64_t& run);
  std::size_t (*count)(ByteView samples, std::uint8_t value);
  // Reads kRankedSamples - 1 more samples than there are ranks.
  void (*rank)(const std::uint8_t* samples, std::span<std::int16_t> ranks);
  int (*highest)(Ranks ranks);
  // The index of the first rank over `floor`, or the number of ranks.
  std::size_t (*first_over)(Ranks ranks, int floor);
  PieceHash (*hash_piece)(const std::uint8_t* samples, const std::uint8_t* key);
};

extern const Kernels kPlainKernels;
#if defined(__x86_64__)
extern const Kernels kAvx2Kernels;
#endif

const Kernels& kernels_for(const CpuFeatures& cpu);

}  // namespace qeep::gate
