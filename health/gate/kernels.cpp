#include "health/gate/kernels.h"

#include <algorithm>
#include <cstring>

namespace qeep::gate {
namespace {

// The caller's own loop is the plain form.
std::size_t pass_no_runs(ByteView /*samples*/, std::uint64_t /*cutoff*/, std::uint64_t& /*run*/) {
  return 0;
}

std::size_t count_plain(ByteView samples, std::uint8_t value) {
  std::size_t count = 0;
  for (const std::uint8_t sample : samples) count += static_cast<std::size_t>(sample == value);
  return count;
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

const Kernels kPlainKernels{pass_no_runs, count_plain, hash_piece_plain};

const Kernels& kernels_for([[maybe_unused]] const CpuFeatures& cpu) {
#if defined(__x86_64__)
  if (cpu.avx2) return kAvx2Kernels;
#endif
  return kPlainKernels;
}

}  // namespace qeep::gate
