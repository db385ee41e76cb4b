// The non-IID assessment of 1,000,000 samples of 8 bits: NIST's truerand_8bit.bin where
// QEEP_TEST_DATA has it, else simulated ones.
#include <benchmark/benchmark.h>

#include "health/assessment.h"
#include "yardstick_program.h"

namespace qeep::bench {
namespace {

SecretBytes standard_block(benchmark::State& state) {
  const char* folder = secure_getenv("QEEP_TEST_DATA");
  auto capture =
      read_file(fmt::format("{}/nist/truerand_8bit.bin", folder ? folder : "../shared/data"), kMiB);
  state.SetLabel(capture ? "truerand_8bit.bin" : "simulated");
  return capture ? *std::move(capture) : simulated_samples(kStandardBlockSamples);
}

double best_seconds(ByteView samples, int threads, clockid_t clock, int rounds) {
  Best best;
  const auto work = [&] { QEEP_CHECK(assess(samples, 8, {.threads = threads}).ok()); };
  while (rounds-- > 0) best.add(seconds_of(work, clock));
  return best.seconds;
}

void one_core(benchmark::State& state) {
  const SecretBytes samples = standard_block(state);
  double seconds = 0;
  while (state.KeepRunning()) {
    seconds = best_seconds(samples, 1, CLOCK_PROCESS_CPUTIME_ID, 3);
    state.SetIterationTime(seconds);
  }
  Best bzip2;
  for (int round = 0; round < 5; ++round) bzip2.add(program_seconds({"bzip2", "-9"}, samples));
  state.counters["times_bzip2"] = seconds / bzip2.seconds;
  state.counters["seconds"] = seconds;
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
}  // namespace qeep::bench

BENCHMARK_MAIN();
