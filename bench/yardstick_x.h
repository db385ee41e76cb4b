// X, the yardstick for VRF figures: one crypto_scalarmult_curve25519 of libsodium.
#pragma once

#include <benchmark/benchmark.h>
#include <sodium.h>

#include <array>

#include "timing.h"

namespace qeep::bench {

// X in seconds of this thread's CPU time, from one short round.
inline double round_of_x() {
  constexpr int kCalls = 16;
  QEEP_CHECK(sodium_init() >= 0);  // It picks libsodium's fastest code.
  const std::array<unsigned char, 32> scalar{1, 2, 3};
  std::array<unsigned char, 32> point{9};
  const auto calls = [&] {
    for (int i = 0; i < kCalls; ++i) {
      QEEP_CHECK(crypto_scalarmult_curve25519(point.data(), scalar.data(), point.data()) == 0);
    }
  };
  return seconds_of(calls) / kCalls;
}

// Takes turns between X and round(), which returns its seconds for one item, and reports the best
// of each: the counter "X" is their ratio.
template <typename Round>
void report_in_x(benchmark::State& state, const Round& round) {
  Best x;
  Best best;
  for ([[maybe_unused]] auto iteration : state) {
    for (int i = 0; i < 4; ++i) x.add(round_of_x());
    state.SetIterationTime(best.add(round()));
  }
  state.counters["X"] = best.seconds / x.seconds;
  state.counters["X_us"] = x.seconds * 1e6;
  state.counters["us"] = best.seconds * 1e6;
}

}  // namespace qeep::bench
