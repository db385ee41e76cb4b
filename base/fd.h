#pragma once

#include <unistd.h>

#include <utility>

namespace qeep {

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) noexcept : fd_{fd} {}
  Fd(const Fd&) = delete;
  Fd& operator=(const Fd&) = delete;
  Fd(Fd&& from) noexcept : fd_{std::exchange(from.fd_, -1)} {}
  Fd& operator=(Fd&& from) noexcept {
    Fd old{std::exchange(fd_, std::exchange(from.fd_, -1))};
    return *this;
  }
  ~Fd() {
    if (fd_ >= 0) ::close(fd_);
  }

  int get() const noexcept { return fd_; }
  explicit operator bool() const noexcept { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

}  // namespace qeep
