#pragma once

#include <sys/eventfd.h>

#include "base/check.h"
#include "base/fd.h"

namespace qeep {

// A descriptor that any thread can make readable, to end another thread's poll.
class Wakeup {
 public:
  Wakeup() : fd_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)} { QEEP_CHECK(fd_); }

  int fd() const { return fd_.get(); }
  void ring() const { eventfd_write(fd(), 1); }
  void clear() const {
    eventfd_t rings = 0;
    eventfd_read(fd(), &rings);
  }

 private:
  Fd fd_;
};

}  // namespace qeep
