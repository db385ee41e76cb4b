// libqeep and the provider against what a program would use without them. Each pair takes turns,
// and the best elapsed time of each counts.
#include <benchmark/benchmark.h>
#include <openssl/rand.h>
#include <qeep.h>

#include "programs.h"
#include "yardstick_kernel.h"
#include "yardstick_program.h"

namespace qeep::bench {
namespace {

// Each of the two returns its seconds for one item.
template <typename Ours, typename Yardstick>
void report_gain(benchmark::State& state, const Ours& ours, const Yardstick& yardstick) {
  const PrivateDaemon daemon;
  daemon.serve_library();
  Best own;
  Best other;
  for ([[maybe_unused]] auto iteration : state) {
    other.add(yardstick());
    state.SetIterationTime(own.add(ours()));
  }
  state.counters["ratio"] = other.seconds / own.seconds;
  state.counters["ours_ns"] = own.seconds * 1e9;
  state.counters["yardstick_ns"] = other.seconds * 1e9;
}

// A round spans many refills of either generator.
template <typename Read>
double seconds_a_read(std::size_t size, const Read& read) {
  const std::size_t reads = std::max<std::size_t>(2 * kMiB / size, 16);
  Bytes bytes(size);
  const auto round = [&] {
    for (std::size_t i = 0; i < reads; ++i) read(MutableBytes{bytes});
  };
  return elapsed_in(round) / static_cast<double>(reads);
}

double library_seconds(std::size_t size) {
  return seconds_a_read(
      size, [](MutableBytes out) { QEEP_CHECK(qeep_random(out.data(), out.size()) == QEEP_OK); });
}

void small_against_vdso(benchmark::State& state) {
  const VdsoRandom vdso;
  if (!vdso.exists()) state.SkipWithError("this needs Linux 6.11");
  report_gain(state, [] { return library_seconds(32); }, [&] { return seconds_a_read(32, vdso); });
}

void small_against_system_call(benchmark::State& state) {
  report_gain(state, [] { return library_seconds(32); }, round_of_getrandom);
}

void bulk_against_openssl(benchmark::State& state) {
  const auto from_openssl = [](MutableBytes out) {
    QEEP_CHECK(RAND_bytes(out.data(), static_cast<int>(out.size())) == 1);
  };
  report_gain(
      state, [] { return library_seconds(kMiB) / kMiB; },
      [&] { return seconds_a_read(kMiB, from_openssl) / kMiB; });
}

// The whole command, from its start to its end.
void openssl_rand(benchmark::State& state) {
  const ScratchFolder folder;
  const auto module =
      std::filesystem::canonical("/proc/self/exe").parent_path() / "../lib/ossl-modules/qeep.so";
  std::ofstream{folder.path + "/without"} << "config_diagnostics = 1\n";
  std::ofstream{folder.path + "/with"}
      << "config_diagnostics = 1\nopenssl_conf = init\n[init]\nrandom = random\n"
      << "providers = providers\n[random]\nrandom = QEEP\n[providers]\ndefault = own\n"
      << "qeep = qeep\n[own]\nactivate = 1\n[qeep]\nactivate = 1\nmodule = " << module.string()
      << "\n";
  const auto seconds_with = [&](const char* configuration) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
    QEEP_CHECK(setenv("OPENSSL_CONF", (folder.path + configuration).c_str(), 1) == 0);
    return elapsed_in(
        [&] { program_seconds({"openssl", "rand", std::to_string(state.range(0))}, {}); });
  };
  report_gain(
      state, [&] { return seconds_with("/with"); }, [&] { return seconds_with("/without"); });
}

BENCHMARK(small_against_vdso)->UseManualTime()->Iterations(200);
BENCHMARK(small_against_system_call)->UseManualTime()->Iterations(200);
BENCHMARK(bulk_against_openssl)->UseManualTime()->Iterations(200);
BENCHMARK(openssl_rand)->Arg(32)->Arg(100'000'000)->UseManualTime()->Iterations(20);

}  // namespace
}  // namespace qeep::bench

BENCHMARK_MAIN();
