// The gate's inner loops, each in a plain and an AVX2 form that give the same results.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/bytes.h"
#include "base/cpu.h"

namespace qeep::gate {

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
  PieceHash (*hash_piece)(const std::uint8_t* samples, const std::uint8_t* key);
};

extern const Kernels kPlainKernels;
#if defined(__x86_64__)
extern const Kernels kAvx2Kernels;
#endif

const Kernels& kernels_for(const CpuFeatures& cpu);

}  // namespace qeep::gate
