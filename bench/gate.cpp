// The health gate against rngtest, in samples a second of CPU.
#include "health/gate.h"

#include <benchmark/benchmark.h>

#include "yardstick_program.h"

namespace qeep {
namespace {

constexpr std::size_t kGateBlock = 256 * kKiB;
// Both are timed on rounds of this size, and the best round of each counts.
constexpr std::size_t kRound = 8 * kMiB;
constexpr std::size_t kHistory = 64 * kMiB;

// A round counts once the repeat history is full. Samples are new, and made outside the timing.
void admit(benchmark::State& state) {
  static const double yardstick = bench::rngtest_rate(10);
  const auto bits = static_cast<int>(state.range(0));
  HealthGate gate{bits, Entropy::of_bits(bits) / 2,
                  state.range(1) != 0 ? cpu_features() : CpuFeatures{}};
  double rate = 0;
  double round_seconds = 0;
  std::size_t admitted = 0;
  while (state.KeepRunning()) {
    SecretBytes block = bench::simulated_samples(kGateBlock, bits);
    const double start = bench::clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    QEEP_CHECK(std::holds_alternative<TestedBlock>(gate.admit(std::move(block))));
    const double seconds = bench::clock_seconds(CLOCK_THREAD_CPUTIME_ID) - start;
    state.SetIterationTime(seconds);
    round_seconds += seconds;
    admitted += kGateBlock;
    if (admitted % kRound != 0) continue;
    if (admitted > kHistory) rate = std::max(rate, kRound / round_seconds);
    round_seconds = 0;
  }
  state.counters["samples_per_second"] = rate;
  state.counters["times_rngtest"] = rate / yardstick;
}

// NOLINTNEXTLINE(cert-err58-cpp): this is how the library registers a benchmark.
BENCHMARK(admit)
    ->ArgNames({"bits", "fast"})
    ->ArgsProduct({{1, 4, 8}, {1, 0}})
    ->Iterations((kHistory + 10 * kRound) / kGateBlock)
    ->UseManualTime();

}  // namespace
}  // namespace qeep

BENCHMARK_MAIN();
