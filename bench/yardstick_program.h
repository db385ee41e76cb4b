// Times another program, as a yardstick.
#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/files.h"
#include "simulated.h"
#include "timing.h"

namespace qeep::bench {

// The CPU seconds that `command` takes to read `input`. scripts/bench installs it.
inline double program_seconds(std::vector<std::string> command, ByteView input) {
  const Fd file{memfd_create("input", MFD_CLOEXEC)};
  QEEP_CHECK(write_all(file.get(), input).ok() && lseek(file.get(), 0, SEEK_SET) == 0);
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, file.get(), STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  rusage usage{};
  int status = 0;
  QEEP_CHECK(failure == 0 && wait4(child, &status, 0, &usage) == child);
  // rngtest says so too when a block fails by chance.
  QEEP_CHECK(status == 0 || command[0] == "rngtest");
  return cpu_seconds(usage);
}

// Bytes a second of CPU, in the best of some rounds of 8 MiB.
inline double rngtest_rate(int rounds) {
  const SecretBytes input = simulated_samples(8 * kMiB);
  Best best;
  while (rounds-- > 0) best.add(program_seconds({"rngtest"}, input));
  return static_cast<double>(input.size()) / best.seconds;
}

}  // namespace qeep::bench
