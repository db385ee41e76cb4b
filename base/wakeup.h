#pragma once

#include <poll.h>
#include <sys/eventfd.h>

#include <array>

#include "base/check.h"
#include "base/fd.h"
#include "base/time.h"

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
  // Until a ring, which it clears, or `deadline`, or until `other` is readable.
  void wait_until(Instant deadline, int other = -1) const {
    std::array<pollfd, 2> waits{{{fd(), POLLIN, 0}, {other, POLLIN, 0}}};
    poll(waits.data(), waits.size(), milliseconds_until(deadline));
    if (waits[0].revents != 0) clear();
  }

 private:
  Fd fd_;
};

}  // namespace qeep
