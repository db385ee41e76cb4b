// 32 bytes from libqeep against 32 from the getrandom system call. The target is a gain of 10.
#include <benchmark/benchmark.h>
#include <qeep.h>

#include "programs.h"
#include "yardstick_kernel.h"

namespace qeep::bench {
namespace {

// A round of the library spans many refills, so its time includes the waits for the daemon.
constexpr int kLibraryReads = 1 << 16;

void read_library() {
  std::array<std::uint8_t, 32> bytes{};
  for (int i = 0; i < kLibraryReads; ++i) {
    QEEP_CHECK(qeep_random(bytes.data(), bytes.size()) == QEEP_OK);
  }
}

// The two take turns, and the best elapsed time of each counts.
void small_reads_against_getrandom(benchmark::State& state) {
  const PrivateDaemon daemon;
  daemon.serve_library();
  Best library;
  Best kernel;
  for ([[maybe_unused]] auto iteration : state) {
    kernel.add(round_of_getrandom());
    state.SetIterationTime(library.add(elapsed_in(read_library) / kLibraryReads));
  }
  state.counters["gain"] = kernel.seconds / library.seconds;
  state.counters["libqeep_ns"] = library.seconds * 1e9;
  state.counters["getrandom_ns"] = kernel.seconds * 1e9;
}

BENCHMARK(small_reads_against_getrandom)->UseManualTime()->Iterations(200);

}  // namespace
}  // namespace qeep::bench

BENCHMARK_MAIN();
