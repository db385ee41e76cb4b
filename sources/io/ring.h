#pragma once

#include <liburing.h>

#include <cstdint>
#include <memory>
#include <optional>

#include "base/bytes.h"

namespace qeep {

// An io_uring for one thread.
class Ring {
 public:
  static constexpr unsigned kReadsInFlight = 4;
  static constexpr std::uint64_t kCancelTag = kReadsInFlight;
  static constexpr std::uint64_t kStreamOffset = UINT64_MAX;

  // Null where io_uring is blocked, as under Docker's default filter.
  static std::unique_ptr<Ring> create();
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring();

  struct Completion {
    std::uint64_t tag;
    int result;  // As from read(), or minus errno.
  };

  int fd() const { return ring_.ring_fd; }
  enum class Next : std::uint8_t {
    kOverlaps,
    kFollows,  // The next read waits for this one, whatever its result.
  };
  void queue_read(std::uint64_t tag, int file, MutableBytes into, std::uint64_t offset,
                  Next next = Next::kOverlaps);
  // Its own completion has the tag kCancelTag.
  void queue_cancel(std::uint64_t tag);
  void submit();
  std::optional<Completion> take_ready() { return collect(io_uring_peek_cqe); }
  std::optional<Completion> wait_for_one() { return collect(io_uring_wait_cqe); }

 private:
  Ring() = default;
  bool works();
  std::optional<Completion> collect(int (*next_completion)(io_uring*, io_uring_cqe**));
  io_uring_sqe* next_entry();

  io_uring ring_{};
  bool open_ = false;
};

}  // namespace qeep
