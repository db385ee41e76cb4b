#include "base/cpu_seed.h"

#include "base/secret.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace qeep {
namespace {

#if defined(__x86_64__)
// The 64-bit form only: on some AMD processors the narrower ones return 0 as a success.
__attribute__((target("rdseed"))) bool try_seed_word(unsigned long long& word) {
  if (_rdseed64_step(&word) == 1) return true;
  _mm_pause();
  return false;
}
#elif defined(__aarch64__)
// RNDRRS by its number, which every assembler knows. It sets the Z flag when it fails.
bool try_seed_word(unsigned long long& word) {
  bool succeeded = false;
  asm volatile("mrs %0, s3_3_c2_c4_1\n\tcset %w1, ne" : "=r"(word), "=r"(succeeded) : : "cc");
  return succeeded;
}
#else
bool try_seed_word(unsigned long long& /*word*/) { return false; }
#endif

}  // namespace

bool read_cpu_seed(std::span<std::uint8_t, 8> out) {
  constexpr int kTries = 1000;  // It fails whenever the cores drain it faster than it fills.
  unsigned long long word = 0;
  for (int i = 0; i < kTries; ++i) {
    if (!try_seed_word(word)) continue;
    std::memcpy(out.data(), &word, sizeof word);
    wipe(&word, sizeof word);
    return true;
  }
  return false;
}

}  // namespace qeep
