// X, the yardstick for VRF figures: one crypto_scalarmult_curve25519 of libsodium.
#pragma once

#include <benchmark/benchmark.h>
#include <sodium.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <limits>

#include "base/check.h"

namespace qeep::bench {

template <typename Work>
double seconds_of(const Work& work, clockid_t clock = CLOCK_THREAD_CPUTIME_ID) {
  timespec start{};
  timespec end{};
  QEEP_CHECK(clock_gettime(clock, &start) == 0);
  work();
  QEEP_CHECK(clock_gettime(clock, &end) == 0);
  return static_cast<double>(end.tv_sec - start.tv_sec) +
         static_cast<double>(end.tv_nsec - start.tv_nsec) * 1e-9;
}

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
  double best_x = std::numeric_limits<double>::infinity();
  double best = best_x;
  for ([[maybe_unused]] auto iteration : state) {
    for (int i = 0; i < 4; ++i) best_x = std::min(best_x, round_of_x());
    const double seconds = round();
    state.SetIterationTime(seconds);
    best = std::min(best, seconds);
  }
  state.counters["X"] = best / best_x;
  state.counters["X_us"] = best_x * 1e6;
}

}  // namespace qeep::bench
