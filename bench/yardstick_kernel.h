#pragma once

#include <dlfcn.h>
#include <sys/mman.h>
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

// getrandom without a system call, as C libraries make it from Linux 6.11 on.
class VdsoRandom {
 public:
  VdsoRandom() {
    void* vdso = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD);
    call_ = reinterpret_cast<Call>(vdso ? dlsym(vdso, "__vdso_getrandom") : nullptr);
    if (!call_) return;
    // Asked so, it gives its state's size, and the protection and flags to map that with.
    std::array<int, 16> needs{};
    QEEP_CHECK(call_(nullptr, 0, 0, needs.data(), SIZE_MAX) == 0);
    size_ = needs[0];
    state_ = mmap(nullptr, size_, needs[1], needs[2], -1, 0);
    QEEP_CHECK(state_ != MAP_FAILED);
  }

  bool exists() const { return call_ != nullptr; }
  void operator()(MutableBytes out) const {
    QEEP_CHECK(call_(out.data(), out.size(), 0, state_, size_) == std::ssize(out));
  }

 private:
  using Call = ssize_t (*)(void* out, std::size_t size, unsigned flags, void* state,
                           std::size_t state_size);
  Call call_ = nullptr;
  void* state_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace qeep::bench
