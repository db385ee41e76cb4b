// The non-IID assessment of 1,000,000 samples of 8 bits: NIST's truerand_8bit.bin where
// QEEP_TEST_DATA has it, else simulated ones. Targets: times_bzip2 <= 9, peak_MiB < 200,
// speedup >= 1.6 on two idle cores, and times_one_block <= 15.
#include <benchmark/benchmark.h>
#include <sodium.h>

#include <cmath>

#include "health/assessment.h"
#include "yardstick_program.h"

namespace qeep {
namespace {

SecretBytes simulated_samples(std::size_t count) {
  const std::array<std::uint8_t, randombytes_SEEDBYTES> seed{};
  SecretBytes samples{count};
  randombytes_buf_deterministic(samples.data(), count, seed.data());
  return samples;
}

SecretBytes standard_block(benchmark::State& state) {
  const char* folder = secure_getenv("QEEP_TEST_DATA");
  auto capture =
      read_file(fmt::format("{}/nist/truerand_8bit.bin", folder ? folder : "../shared/data"), kMiB);
  state.SetLabel(capture ? "truerand_8bit.bin" : "simulated");
  return capture ? *std::move(capture) : simulated_samples(kStandardBlockSamples);
}

double best_seconds(ByteView samples, int threads, clockid_t clock, int rounds) {
  double best = HUGE_VAL;
  while (rounds-- > 0) {
    const double start = bench::clock_seconds(clock);
    QEEP_CHECK(assess(samples, 8, {.threads = threads}).ok());
    best = std::min(best, bench::clock_seconds(clock) - start);
  }
  return best;
}

void one_core(benchmark::State& state) {
  const SecretBytes samples = standard_block(state);
  double seconds = 0;
  while (state.KeepRunning()) {
    seconds = best_seconds(samples, 1, CLOCK_PROCESS_CPUTIME_ID, 3);
    state.SetIterationTime(seconds);
  }
  double yardstick = HUGE_VAL;
  for (int round = 0; round < 5; ++round) {
    yardstick =
        std::min(yardstick, bench::program_seconds({"bzip2", "-9"}, samples).value_or(HUGE_VAL));
  }
  if (std::isfinite(yardstick)) state.counters["times_bzip2"] = seconds / yardstick;
}

void two_cores(benchmark::State& state) {
  const SecretBytes samples = standard_block(state);
  while (state.KeepRunning()) {
    const double seconds = best_seconds(samples, 2, CLOCK_MONOTONIC, 3);
    state.SetIterationTime(seconds);
    state.counters["speedup"] = best_seconds(samples, 1, CLOCK_MONOTONIC, 3) / seconds;
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_MiB"] = static_cast<double>(usage.ru_maxrss) / 1024;
}

// This comes last, since it raises the peak.
void ten_times_the_samples(benchmark::State& state) {
  const SecretBytes samples = simulated_samples(10 * kStandardBlockSamples);
  const ByteView tenth = ByteView{samples}.first(kStandardBlockSamples);
  while (state.KeepRunning()) {
    const double seconds = best_seconds(samples, 1, CLOCK_PROCESS_CPUTIME_ID, 1);
    state.SetIterationTime(seconds);
    state.counters["times_one_block"] =
        seconds / best_seconds(tenth, 1, CLOCK_PROCESS_CPUTIME_ID, 3);
  }
}

// NOLINTBEGIN(cert-err58-cpp): this is how the library registers a benchmark.
BENCHMARK(one_core)->Iterations(1)->UseManualTime()->Unit(benchmark::kMillisecond);
BENCHMARK(two_cores)->Iterations(1)->UseManualTime()->Unit(benchmark::kMillisecond);
BENCHMARK(ten_times_the_samples)->Iterations(1)->UseManualTime()->Unit(benchmark::kMillisecond);
// NOLINTEND(cert-err58-cpp)

}  // namespace
}  // namespace qeep

BENCHMARK_MAIN();
