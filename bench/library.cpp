// 32 bytes from libqeep against 32 from the getrandom system call. The target is a gain of 10.
#include <qeep.h>
#include <sys/syscall.h>

#include "base/cpu.h"
#include "programs.h"
#include "yardstick_x.h"

namespace qeep::bench {
namespace {

// A round of the library spans many refills, so its time includes the waits for the daemon.
constexpr int kLibraryReads = 1 << 16;
constexpr int kKernelReads = 1 << 12;

void read_library() {
  std::array<std::uint8_t, 32> bytes{};
  for (int i = 0; i < kLibraryReads; ++i) {
    QEEP_CHECK(qeep_random(bytes.data(), bytes.size()) == QEEP_OK);
  }
}

void read_kernel() {
  std::array<std::uint8_t, 32> bytes{};
  for (int i = 0; i < kKernelReads; ++i) {
    QEEP_CHECK(syscall(SYS_getrandom, bytes.data(), bytes.size(), 0) == std::ssize(bytes));
  }
}

// The two take turns, and the best elapsed time of each counts.
void small_reads_against_getrandom(benchmark::State& state) {
  const PrivateDaemon daemon{usable_cores()};
  daemon.connect();
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  QEEP_CHECK(setenv("QEEP_SOCKET", daemon.socket_path().c_str(), 1) == 0);
  double library = std::numeric_limits<double>::infinity();
  double kernel = library;
  for ([[maybe_unused]] auto iteration : state) {
    kernel = std::min(kernel, seconds_of(read_kernel, CLOCK_MONOTONIC) / kKernelReads);
    const double seconds = seconds_of(read_library, CLOCK_MONOTONIC) / kLibraryReads;
    state.SetIterationTime(seconds);
    library = std::min(library, seconds);
  }
  state.counters["gain"] = kernel / library;
  state.counters["libqeep_ns"] = library * 1e9;
  state.counters["getrandom_ns"] = kernel * 1e9;
}

BENCHMARK(small_reads_against_getrandom)->UseManualTime()->Iterations(200);

}  // namespace
}  // namespace qeep::bench

BENCHMARK_MAIN();
