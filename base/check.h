#pragma once

#include <cstdio>
#include <cstdlib>

namespace qeep {

[[noreturn]] inline void check_failed(const char* condition, const char* file, int line) noexcept {
  (void)std::fprintf(stderr, "qeep: internal error at %s:%d: %s\n", file, line, condition);
  std::abort();
}

}  // namespace qeep

// For our own invariants only, and on in every build. Bad input gets a Result.
#define QEEP_CHECK(condition) \
  ((condition) ? static_cast<void>(0) : ::qeep::check_failed(#condition, __FILE__, __LINE__))
