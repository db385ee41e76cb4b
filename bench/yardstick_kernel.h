#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "base/bytes.h"
#include "timing.h"

namespace qeep::bench {

// The system call itself, which a newer C library would avoid.
inline void call_getrandom(MutableBytes out) {
  QEEP_CHECK(syscall(SYS_getrandom, out.data(), out.size(), 0) == std::ssize(out));
}

// The seconds for one call of 32 bytes, from one short round.
inline double round_of_getrandom() {
  constexpr int kCalls = 4096;
  std::array<std::uint8_t, 32> bytes{};
  const auto calls = [&] {
    for (int i = 0; i < kCalls; ++i) call_getrandom(bytes);
  };
  return elapsed_in(calls) / kCalls;
}

}  // namespace qeep::bench
