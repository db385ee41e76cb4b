#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <ctime>
#include <limits>

#include "base/check.h"

namespace qeep::bench {

inline double clock_seconds(clockid_t clock) {
  timespec now{};
  QEEP_CHECK(clock_gettime(clock, &now) == 0);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

inline double cpu_seconds(const rusage& usage) {
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

template <typename Work>
double seconds_of(const Work& work, clockid_t clock = CLOCK_THREAD_CPUTIME_ID) {
  const double start = clock_seconds(clock);
  work();
  return clock_seconds(clock) - start;
}

template <typename Work>
double elapsed_in(const Work& work) {
  return seconds_of(work, CLOCK_MONOTONIC);
}

// The shortest of some times. Noise only ever adds to one.
struct Best {
  double add(double next) {
    seconds = std::min(seconds, next);
    return next;
  }

  double seconds = std::numeric_limits<double>::infinity();
};

}  // namespace qeep::bench
