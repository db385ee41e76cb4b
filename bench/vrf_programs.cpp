// What proofs and schedules cost in the real programs: the daemon's CPU for each pipelined proof,
// the gain from a second core, and a schedule's CPU and memory.
#include "programs.h"
#include "yardstick_x.h"

namespace qeep::bench {
namespace {

constexpr int kProofs = Prover::kProofs;
constexpr int kSlots = 43'200;
constexpr const char* kSeed = Prover::kSeed;

struct Folder : ScratchFolder {
  Folder() {
    std::ofstream{path + "/seed"} << kSeed;
    std::ofstream lines{path + "/inputs"};
    for (int i = 0; i < 4 * kProofs; ++i) {
      lines << fmt::format(R"({{"input":"{:064x}"}})", i) << '\n';
    }
  }
};

struct BusyDaemon {
  explicit BusyDaemon(std::size_t cores) : daemon{{.cores = cores}} {}

  double seconds_a_proof(clockid_t clock = CLOCK_MONOTONIC) {
    return seconds_of([this] { prover.prove(); }, clock) / kProofs;
  }

  PrivateDaemon daemon;
  Prover prover{daemon};
};

void daemon_cpu_for_a_pipelined_proof(benchmark::State& state) {
  BusyDaemon busy{usable_cores()};
  report_in_x(state, [&] { return busy.seconds_a_proof(busy.daemon.cpu_clock()); });
}

// seconds_on(cores) is the time for one proof. The counter "gain" compares the best of each.
template <typename Round>
void report_gain(benchmark::State& state, const Round& seconds_on) {
  if (usable_cores() < 2) state.SkipWithError("this needs two cores");
  Best one;
  Best two;
  for ([[maybe_unused]] auto iteration : state) {
    one.add(seconds_on(1));
    state.SetIterationTime(two.add(seconds_on(2)));
  }
  state.counters["gain"] = one.seconds / two.seconds;
  state.counters["proofs_a_second"] = 1 / two.seconds;
}

void daemon_on_two_cores_against_one(benchmark::State& state) {
  std::array daemons{BusyDaemon{1}, BusyDaemon{2}};
  report_gain(state, [&](std::size_t cores) { return daemons.at(cores - 1).seconds_a_proof(); });
}

pid_t start_batch(const Folder& folder, std::size_t cores) {
  return start({"qeep", "vrf", "prove", "--key-file", folder.path + "/seed", "--batch",
                folder.path + "/inputs"},
               cores);
}

void batch_cpu_for_a_proof(benchmark::State& state) {
  const Folder folder;
  report_in_x(state, [&] { return cpu_seconds(finish(start_batch(folder, 1))) / (4 * kProofs); });
}

void batch_on_two_cores_against_one(benchmark::State& state) {
  const Folder folder;
  report_gain(state, [&](std::size_t cores) {
    return elapsed_in([&] { finish(start_batch(folder, cores)); }) / (4 * kProofs);
  });
}

// The most that a second core can give here: two processes that share nothing.
void unrelated_processes_on_two_cores_against_one(benchmark::State& state) {
  const auto start_work = [](std::size_t core) {
    if (const pid_t child = fork_on(2); child != 0) return child;
    const OnCores pinned{1, core};
    for (int i = 0; i < kProofs / 32; ++i) round_of_x();
    _exit(EXIT_SUCCESS);
  };
  report_gain(state, [&](std::size_t cores) {
    const auto both = [&] {
      for (const pid_t child : {start_work(0), start_work(cores - 1)}) finish(child);
    };
    return elapsed_in(both) / kProofs;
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
    return cpu_seconds(usage) / kSlots;
  });
  state.counters["peak_MiB"] = static_cast<double>(peak_kib) / 1024;
}

void in_few_rounds(benchmark::internal::Benchmark* benchmark) {
  benchmark->UseManualTime()->Iterations(25)->Unit(benchmark::kMicrosecond);
}

BENCHMARK(daemon_cpu_for_a_pipelined_proof)->Apply(in_few_rounds);
BENCHMARK(daemon_on_two_cores_against_one)->Apply(in_few_rounds);
BENCHMARK(batch_cpu_for_a_proof)->Apply(in_few_rounds);
BENCHMARK(batch_on_two_cores_against_one)->Apply(in_few_rounds);
BENCHMARK(unrelated_processes_on_two_cores_against_one)->Apply(in_few_rounds);
BENCHMARK(schedule_cpu_for_a_slot)->Apply(in_few_rounds);

}  // namespace
}  // namespace qeep::bench

BENCHMARK_MAIN();
