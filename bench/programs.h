// Runs the real programs for a benchmark.
#pragma once

#include <fcntl.h>
#include <sched.h>
#include <sodium.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

#include "client/socket.h"

namespace qeep::bench {

struct ScratchFolder {
  ScratchFolder() { QEEP_CHECK(mkdtemp(path.data()) != nullptr); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path); }

  std::string path = std::filesystem::temp_directory_path() / "qeep-bench-XXXXXX";
};

// Starts one of our programs on the first `cores` cores, with its output discarded.
inline pid_t start(std::vector<std::string> words, std::size_t cores) {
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

inline rusage finish(pid_t child) {
  int status = 0;
  rusage usage{};
  QEEP_CHECK(wait4(child, &status, 0, &usage) == child && status == 0);
  return usage;
}

// A qeepd of the benchmark's own, whose one source is a simulated capture. At the default size
// that is too short for a live assessment, whose CPU would count against the daemon.
class PrivateDaemon {
 public:
  explicit PrivateDaemon(std::size_t cores, std::size_t capture_size = 64 * kKiB) {
    std::string simulated(capture_size, '\0');
    randombytes_buf(simulated.data(), simulated.size());
    std::ofstream{folder_.path + "/capture"} << simulated;
    pid_ = start({"qeepd", "--socket", socket_path(), "--state-dir", folder_.path + "/state",
                  "--file", folder_.path + "/capture"},
                 cores);
  }
  PrivateDaemon(const PrivateDaemon&) = delete;
  PrivateDaemon& operator=(const PrivateDaemon&) = delete;
  ~PrivateDaemon() {
    kill(pid_, SIGTERM);
    finish(pid_);
  }

  std::string socket_path() const { return folder_.path + "/socket"; }

  // Waits until the daemon listens.
  client::Socket connect() const {
    for (int tries = 0;; ++tries) {
      Result<client::Socket> socket = client::Socket::connect(socket_path());
      if (socket || tries == 1000) return *std::move(socket);
      std::this_thread::sleep_for(std::chrono::milliseconds{10});
    }
  }

  pid_t pid() const { return pid_; }

  // Counts all its threads, in the kernel too.
  clockid_t cpu_clock() const {
    clockid_t clock{};
    QEEP_CHECK(clock_getcpuclockid(pid_, &clock) == 0);
    return clock;
  }

 private:
  ScratchFolder folder_;
  pid_t pid_ = 0;
};

}  // namespace qeep::bench
