#pragma once

#include <sodium.h>

#include <array>

#include "base/secret_bytes.h"

namespace qeep::bench {

// Uniform samples of `bits` bits, new at each call.
inline SecretBytes simulated_samples(std::size_t count, int bits = 8) {
  QEEP_CHECK(sodium_init() >= 0);
  std::array<std::uint8_t, randombytes_SEEDBYTES> seed{};
  randombytes_buf(seed.data(), seed.size());
  SecretBytes samples;
  randombytes_buf_deterministic(samples.extend(count).data(), count, seed.data());
  if (bits == 8) return samples;
  for (std::uint8_t& sample : samples) sample = static_cast<std::uint8_t>(sample >> (8 - bits));
  return samples;
}

}  // namespace qeep::bench
