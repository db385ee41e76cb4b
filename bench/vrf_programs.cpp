// What proofs and schedules cost in the real programs: the daemon's CPU for each pipelined proof,
// the gain from a second core, and a schedule's CPU and memory.
#include <sys/time.h>

#include "base/cpu.h"
#include "programs.h"
#include "yardstick_x.h"

namespace qeep::bench {
namespace {

constexpr int kProofs = 4096;
constexpr int kSlots = 43'200;
constexpr const char* kSeed = "0101010101010101010101010101010101010101010101010101010101010101";

struct Folder : ScratchFolder {
  Folder() {
    std::ofstream{path + "/seed"} << kSeed;
    std::ofstream lines{path + "/inputs"};
    for (int i = 0; i < 4 * kProofs; ++i) {
      lines << fmt::format(R"({{"input":"{:064x}"}})", i) << '\n';
    }
  }
};

// A daemon with the key k, and a client that keeps it busy.
class BusyDaemon {
 public:
  explicit BusyDaemon(std::size_t cores) : daemon_{cores}, socket_{daemon_.connect()} {
    exchange(fmt::format(R"({{"method":"io.qeep.Keys.Import","parameters":)"
                         R"({{"name":"k","seed":"{}"}}}}{})",
                         kSeed, '\0'),
             1);
    for (int i = 0; i < kProofs; ++i) {
      calls_ += fmt::format(
          R"({{"method":"io.qeep.Vrf.Prove","parameters":{{"key":"k","input":"{:064x}"}}}}{})", i,
          '\0');
    }
  }

  double cpu_seconds_a_proof() { return seconds_a_proof(daemon_.cpu_clock()); }
  double seconds_a_proof(clockid_t clock = CLOCK_MONOTONIC) {
    return seconds_of([this] { exchange(calls_, kProofs); }, clock) / kProofs;
  }

 private:
  void exchange(const std::string& calls, int count) {
    const std::jthread sender{[&] { QEEP_CHECK(socket_.send(bytes_of(calls))); }};
    for (int i = 0; i < count; ++i) {
      QEEP_CHECK(text_of(*socket_.receive_message()).starts_with(R"({"parameters")"));
    }
  }

  PrivateDaemon daemon_;
  client::Socket socket_;
  std::string calls_;
};

void daemon_cpu_for_a_pipelined_proof(benchmark::State& state) {
  BusyDaemon daemon{usable_cores()};
  report_in_x(state, [&] { return daemon.cpu_seconds_a_proof(); });
}

// seconds_on(cores) is the time for one proof. The counter "gain" compares the best of each.
template <typename Round>
void report_gain(benchmark::State& state, const Round& seconds_on) {
  if (usable_cores() < 2) state.SkipWithError("this needs two cores");
  double one = std::numeric_limits<double>::infinity();
  double two = one;
  for ([[maybe_unused]] auto iteration : state) {
    one = std::min(one, seconds_on(1));
    two = std::min(two, seconds_on(2));
    state.SetIterationTime(two);
  }
  state.counters["gain"] = one / two;
  state.counters["proofs_a_second"] = 1 / two;
}

void daemon_on_two_cores_against_one(benchmark::State& state) {
  std::array daemons{BusyDaemon{1}, BusyDaemon{2}};
  report_gain(state, [&](std::size_t cores) { return daemons.at(cores - 1).seconds_a_proof(); });
}

void batch_on_two_cores_against_one(benchmark::State& state) {
  const Folder folder;
  const std::vector<std::string> words{"qeep",
                                       "vrf",
                                       "prove",
                                       "--key-file",
                                       folder.path + "/seed",
                                       "--batch",
                                       folder.path + "/inputs"};
  report_gain(state, [&](std::size_t cores) {
    return seconds_of([&] { finish(start(words, cores)); }, CLOCK_MONOTONIC) / (4 * kProofs);
  });
}

void schedule_cpu_for_a_slot(benchmark::State& state) {
  const Folder folder;
  long peak_kib = 0;
  report_in_x(state, [&] {
    const rusage usage =
        finish(start({"qeep", "schedule", "--key-file", folder.path + "/seed", "--nonce", kSeed,
                      "--stake", "1/100", "--first-slot", "0", "--slots", std::to_string(kSlots)},
                     usable_cores()));
    peak_kib = std::max(peak_kib, usage.ru_maxrss);
    timeval cpu{};
    timeradd(&usage.ru_utime, &usage.ru_stime, &cpu);
    return (static_cast<double>(cpu.tv_sec) + static_cast<double>(cpu.tv_usec) * 1e-6) / kSlots;
  });
  state.counters["peak_MiB"] = static_cast<double>(peak_kib) / 1024;
}

void in_few_rounds(benchmark::internal::Benchmark* benchmark) {
  benchmark->UseManualTime()->Iterations(25)->Unit(benchmark::kMicrosecond);
}

BENCHMARK(daemon_cpu_for_a_pipelined_proof)->Apply(in_few_rounds);
BENCHMARK(daemon_on_two_cores_against_one)->Apply(in_few_rounds);
BENCHMARK(batch_on_two_cores_against_one)->Apply(in_few_rounds);
BENCHMARK(schedule_cpu_for_a_slot)->Apply(in_few_rounds);

}  // namespace
}  // namespace qeep::bench

BENCHMARK_MAIN();
