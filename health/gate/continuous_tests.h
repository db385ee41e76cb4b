// The two continuous tests of SP 800-90B section 4.4. Entropy is that of one sample,
// and a healthy source reaches a cutoff with probability at most 2^-alpha_bits.
#pragma once

#include <cstdint>
#include <optional>

#include "base/bytes.h"
#include "base/entropy.h"
#include "health/gate/kernels.h"

namespace qeep::gate {

inline constexpr int kAlarmAlphaBits = 40;
inline constexpr int kPermanentAlphaBits = 60;

// Section 4.4.1: C = 1 + ceil(-log2(alpha) / H).
constexpr std::uint64_t repetition_cutoff(int alpha_bits, Entropy entropy) {
  return 1 + entropy.samples_for(Entropy::of_bits(alpha_bits));
}

constexpr std::uint32_t proportion_window(int bits) { return bits == 1 ? 1024 : 512; }

// 2 + CRITBINOM(W - 1, 2^-H, 1 - alpha). Section 4.4.2 forgets that a window's first sample always
// counts, which makes its false alarms up to six times too common. Under a very low claim even a
// window of equal samples is likelier than alpha; the cutoff is then W + 1, which is never reached.
std::uint32_t proportion_cutoff(int alpha_bits, Entropy entropy, std::uint32_t window);

// A count that reached its cutoff within one block.
struct Excess {
  std::size_t index;  // Of the first sample that reached `cutoff`.
  std::uint64_t count;
  std::uint64_t cutoff;
  bool permanent;
};

struct Cutoffs {
  std::uint64_t alarm = 0;
  std::uint64_t permanent = 0;

  // Records in `worst` that the sample at `index` brought a count to `count`.
  void judge(std::uint64_t count, std::size_t index, std::optional<Excess>& worst) const;
};

class RepetitionCount {
 public:
  explicit RepetitionCount(const Kernels& kernels) : kernels_{&kernels} {}
  void set_entropy(Entropy entropy);
  void reset() { run_ = 0; }
  std::optional<Excess> feed(ByteView samples);

 private:
  const Kernels* kernels_;
  Cutoffs cutoffs_;
  std::uint8_t value_ = 0;
  std::uint64_t run_ = 0;
};

class AdaptiveProportion {
 public:
  AdaptiveProportion(const Kernels& kernels, std::uint32_t window)
      : kernels_{&kernels}, window_{window} {}
  void set_entropy(Entropy entropy);
  void reset() { left_ = 0; }
  std::optional<Excess> feed(ByteView samples);

 private:
  const Kernels* kernels_;
  std::uint32_t window_;
  Cutoffs cutoffs_;
  std::uint8_t value_ = 0;
  std::uint64_t count_ = 0;
  std::size_t left_ = 0;  // Samples that the current window still lacks.
};

}  // namespace qeep::gate
