// What proofs and schedules cost in the real programs: the daemon's CPU for each pipelined proof,
// the gain from a second core, and a schedule's CPU and memory.
#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

#include "base/cpu.h"
#include "client/socket.h"
#include "yardstick_x.h"

namespace qeep::bench {
namespace {

constexpr int kProofs = 4096;
constexpr int kSlots = 43'200;
constexpr const char* kSeed = "0101010101010101010101010101010101010101010101010101010101010101";

struct Folder {
  Folder() {
    QEEP_CHECK(mkdtemp(path.data()) != nullptr);
    std::ofstream{path + "/seed"} << kSeed;
    std::string simulated(kMiB, '\0');
    randombytes_buf(simulated.data(), simulated.size());
    std::ofstream{path + "/capture"} << simulated;
    std::ofstream lines{path + "/inputs"};
    for (int i = 0; i < 4 * kProofs; ++i) {
      lines << fmt::format(R"({{"input":"{:064x}"}})", i) << '\n';
    }
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path); }

  std::string path = std::filesystem::temp_directory_path() / "qeep-bench-XXXXXX";
};

// Starts one of our programs on the first `cores` cores, with its output discarded.
pid_t start(std::vector<std::string> words, std::size_t cores) {
  words[0] = std::filesystem::canonical("/proc/self/exe").parent_path() / "../bin" / words[0];
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  cpu_set_t allowed;
  QEEP_CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
  for (int cpu = CPU_SETSIZE - 1; std::cmp_greater(CPU_COUNT(&allowed), cores); --cpu) {
    CPU_CLR(cpu, &allowed);
  }
  const pid_t child = fork();
  QEEP_CHECK(child >= 0);
  if (child != 0) return child;
  sched_setaffinity(0, sizeof allowed, &allowed);
  dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
  dup2(STDOUT_FILENO, STDERR_FILENO);
  execv(argv[0], argv.data());
  _exit(EXIT_FAILURE);
}

rusage finish(pid_t child) {
  int status = 0;
  rusage usage{};
  QEEP_CHECK(wait4(child, &status, 0, &usage) == child && status == 0);
  return usage;
}

// A daemon with the key k, and a client that keeps it busy.
class BusyDaemon {
 public:
  explicit BusyDaemon(std::size_t cores)
      : pid_{start({"qeepd", "--socket", folder_.path + "/socket", "--state-dir",
                    folder_.path + "/state", "--file", folder_.path + "/capture"},
                   cores)},
        socket_{connect()} {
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
  BusyDaemon(const BusyDaemon&) = delete;
  BusyDaemon& operator=(const BusyDaemon&) = delete;
  ~BusyDaemon() {
    kill(pid_, SIGTERM);
    finish(pid_);
  }

  // Of all its threads, in the kernel too.
  double cpu_seconds_a_proof() {
    clockid_t clock{};
    QEEP_CHECK(clock_getcpuclockid(pid_, &clock) == 0);
    return seconds_a_proof(clock);
  }
  double seconds_a_proof(clockid_t clock = CLOCK_MONOTONIC) {
    return seconds_of([this] { exchange(calls_, kProofs); }, clock) / kProofs;
  }

 private:
  client::Socket connect() const {
    for (int tries = 0;; ++tries) {
      Result<client::Socket> socket = client::Socket::connect(folder_.path + "/socket");
      if (socket || tries == 1000) return *std::move(socket);
      std::this_thread::sleep_for(std::chrono::milliseconds{10});
    }
  }

  void exchange(const std::string& calls, int count) {
    const std::jthread sender{[&] { QEEP_CHECK(socket_.send(bytes_of(calls))); }};
    for (int i = 0; i < count; ++i) {
      QEEP_CHECK(text_of(*socket_.receive_message()).starts_with(R"({"parameters")"));
    }
  }

  Folder folder_;
  pid_t pid_;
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
  benchmark->UseManualTime()->Iterations(8)->Unit(benchmark::kMicrosecond);
}

BENCHMARK(daemon_cpu_for_a_pipelined_proof)->Apply(in_few_rounds);
BENCHMARK(daemon_on_two_cores_against_one)->Apply(in_few_rounds);
BENCHMARK(batch_on_two_cores_against_one)->Apply(in_few_rounds);
BENCHMARK(schedule_cpu_for_a_slot)->Apply(in_few_rounds);

}  // namespace
}  // namespace qeep::bench

BENCHMARK_MAIN();
