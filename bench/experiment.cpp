// The experiment of "Quantum Enhanced Entropy Pool for Cryptographic Applications and Proofs": each
// round makes a key, proves and verifies. One arm takes its keys and nonces from a capture, as
// full-entropy bytes from a real daemon, and the other from getrandom.
//
// The arms are two processes that run at once and swap cores, so both meet the same noise.
// Usage: experiment FOLDER [ROUNDS]      writes FOLDER/pool.csv and FOLDER/getrandom.csv
#include <fmt/os.h>
#include <pthread.h>
#include <sys/mman.h>

#include <functional>

#include "programs.h"
#include "vrfd/vrf.h"
#include "yardstick_kernel.h"

namespace qeep::bench {
namespace {

constexpr std::uint64_t kRoundsInARow = 100;  // Of the CSV file.
constexpr std::uint64_t kRoundsInAStint = 10'000;
constexpr std::size_t kBytesInARound = kVrfSeedSize + kPoolNonceSize;

using Draw = std::function<void(MutableBytes)>;

// Asks for the next row's bytes while this row's are in use.
class PoolReader {
 public:
  explicit PoolReader(const PrivateDaemon& daemon) : stream_{daemon.open_stream()} { ask(); }

  void operator()(MutableBytes out) {
    if (ready_.empty()) {
      QEEP_CHECK(*stream_.receive(ready_.extend(kPiece)) == StreamStatus::kOk);
      ask();
    }
    std::copy_n(ready_.data(), out.size(), out.data());
    ready_.drop_front(out.size());
  }

 private:
  static constexpr std::size_t kPiece = kRoundsInARow * kBytesInARound;

  void ask() { QEEP_CHECK(stream_.request(kPiece, Grade::kFullEntropy).ok()); }

  client::ByteStream stream_;
  SecretBytes ready_;
};

// Elapsed seconds. The wait for bytes counts towards the step that needs them.
struct Steps {
  double keygen = 0;
  double prove = 0;
  double verify = 0;
};

void run_round(std::uint64_t round, const Draw& draw, Steps& steps) {
  const Vrf& vrf = Vrf::best();
  const std::string input = std::to_string(round);
  std::optional<VrfKey> key;
  Proven proven;
  steps.keygen += elapsed_in([&] {
    Secret<kVrfSeedSize> seed;
    draw(seed.expose());
    key = *vrf.make_key(Suite::kEll2, seed.expose());
  });
  steps.prove += elapsed_in([&] {
    Secret<kPoolNonceSize> fresh;
    draw(fresh.expose());
    proven = vrf.prove({&*key, bytes_of(input), fresh.expose()});
  });
  steps.verify += elapsed_in([&] {
    QEEP_CHECK(vrf.verify({Suite::kEll2, key->public_key(), bytes_of(input), proven.proof}) ==
               proven.output);
  });
}

struct Arm {
  std::string path;
  std::size_t first_core;
  Draw draw;
  const PrivateDaemon* daemon;  // Whose CPU and memory count against this arm, if any.
};

// Times are microseconds a round.
void run_arm(const Arm& arm, std::uint64_t rounds, pthread_barrier_t& both) {
  auto file = fmt::output_file(arm.path);
  file.print("rounds,keygen,prove,verify,cpu,daemon_cpu,mib,daemon_mib\n");
  const auto daemon_clock = [&] { return arm.daemon ? clock_seconds(arm.daemon->cpu_clock()) : 0; };
  double daemon_cpu = 0;
  std::optional<OnCores> pinned;
  for (std::uint64_t round = 0; round < rounds;) {
    if (round % kRoundsInAStint == 0) {
      pthread_barrier_wait(&both);
      pinned.reset();
      pinned.emplace(1, (arm.first_core + round / kRoundsInAStint) % 2);
    }
    Steps steps;
    const double cpu = seconds_of([&] {
      for (std::uint64_t i = 0; i < kRoundsInARow; ++i) run_round(round++, arm.draw, steps);
    });
    const double before = std::exchange(daemon_cpu, daemon_clock());
    constexpr double kScale = 1e6 / kRoundsInARow;
    file.print("{},{:.2f},{:.2f},{:.2f},{:.2f},{:.3f},{:.2f},{:.2f}\n", round,
               steps.keygen * kScale, steps.prove * kScale, steps.verify * kScale, cpu * kScale,
               (daemon_cpu - before) * kScale, resident_mebibytes(getpid()),
               arm.daemon ? resident_mebibytes(arm.daemon->pid()) : 0);
  }
}

pthread_barrier_t& barrier_for_two_processes() {
  void* memory = mmap(nullptr, sizeof(pthread_barrier_t), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  QEEP_CHECK(memory != MAP_FAILED);
  auto* barrier = static_cast<pthread_barrier_t*>(memory);
  pthread_barrierattr_t shared;
  pthread_barrierattr_init(&shared);
  pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
  QEEP_CHECK(pthread_barrier_init(barrier, &shared, 2) == 0);
  return *barrier;
}

void run_experiment(const std::string& folder, std::uint64_t rounds) {
  // Twice the bytes leaves room for a live assessment that lowers the credit.
  const PrivateDaemon daemon{
      {.capture_size = 2 * rounds * kBytesInARound + 8 * kMiB, .assess = true}};
  pthread_barrier_t& both = barrier_for_two_processes();
  const auto start_arm = [&](const Arm& arm) {
    if (const pid_t child = fork_on(2); child != 0) return child;
    run_arm(arm, rounds, both);
    _exit(EXIT_SUCCESS);
  };
  PoolReader reader{daemon};
  const pid_t pool = start_arm({folder + "/pool.csv", 0, std::ref(reader), &daemon});
  const pid_t kernel = start_arm({folder + "/getrandom.csv", 1, call_getrandom, nullptr});
  finish(pool);
  finish(kernel);
}

}  // namespace
}  // namespace qeep::bench

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.empty() || words.size() > 2 || qeep::usable_cores() < 2) {
    fmt::print(stderr, "usage: experiment FOLDER [ROUNDS], on two cores or more\n");
    return 2;
  }
  qeep::bench::run_experiment(words[0], words.size() > 1 ? std::stoull(words[1]) : 10'000'000);
  return 0;
} catch (const std::exception& error) {
  (void)std::fputs(error.what(), stderr);
  return 1;
}
