// What a daemon costs while nobody calls.
#include <benchmark/benchmark.h>

#include "programs.h"
#include "timing.h"

namespace qeep::bench {
namespace {

constexpr std::chrono::seconds kIdleTime{20};

void wait_for_first_assessment(const PrivateDaemon& daemon) {
  client::Socket socket = daemon.connect();
  const std::string call = std::string{R"({"method":"io.qeep.Entropy.GetStatus"})"} + '\0';
  for (bool assessed = false; !assessed;) {
    QEEP_CHECK(socket.send(bytes_of(call)).ok());
    const SecretBytes status = *socket.receive_message();
    const std::string_view first = text_of(status).substr(text_of(status).find(R"("assessed":)"));
    assessed = !first.starts_with(R"("assessed":null)");
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
  }
}

void idle_daemon(benchmark::State& state) {
  const PrivateDaemon daemon{{.capture_size = 4 * kMiB, .assess = true, .has_device = true}};
  wait_for_first_assessment(daemon);
  const double before = clock_seconds(daemon.cpu_clock());
  for ([[maybe_unused]] auto iteration : state) std::this_thread::sleep_for(kIdleTime);
  state.counters["cpu_percent"] =
      100 * (clock_seconds(daemon.cpu_clock()) - before) / kIdleTime.count();
  state.counters["resident_MiB"] = resident_mebibytes(daemon.pid());
}

BENCHMARK(idle_daemon)->Iterations(1);

}  // namespace
}  // namespace qeep::bench

BENCHMARK_MAIN();
