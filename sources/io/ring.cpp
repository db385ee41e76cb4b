#include "sources/io/ring.h"

#include <thread>

#include "base/check.h"
#include "base/cpu.h"

namespace qeep {

std::unique_ptr<Ring> Ring::create() {
  if (disabled_by_environment("io_uring")) return nullptr;
  std::unique_ptr<Ring> ring{new Ring};
  ring->open_ = io_uring_queue_init(2 * kReadsInFlight, &ring->ring_, 0) == 0;  // And to cancel.
  return ring->open_ && ring->works() ? std::move(ring) : nullptr;
}

Ring::~Ring() {
  if (open_) io_uring_queue_exit(&ring_);
}

// A filter can allow the set-up and block the use. The feature came with IORING_OP_READ.
bool Ring::works() {
  io_uring_prep_nop(next_entry());
  return (ring_.features & IORING_FEAT_RW_CUR_POS) != 0 && io_uring_submit(&ring_) == 1 &&
         wait_for_one().has_value();
}

io_uring_sqe* Ring::next_entry() {
  io_uring_sqe* entry = io_uring_get_sqe(&ring_);
  QEEP_CHECK(entry != nullptr);
  return entry;
}

void Ring::queue_read(std::uint64_t tag, int file, MutableBytes into, std::uint64_t offset,
                      Next next) {
  io_uring_sqe* entry = next_entry();
  io_uring_prep_read(entry, file, into.data(), static_cast<unsigned>(into.size()), offset);
  io_uring_sqe_set_data64(entry, tag);
  io_uring_sqe_set_flags(entry, next == Next::kFollows ? IOSQE_IO_HARDLINK : 0);
}

void Ring::queue_cancel(std::uint64_t tag) {
  io_uring_sqe* entry = next_entry();
  io_uring_prep_cancel64(entry, tag, 0);
  io_uring_sqe_set_data64(entry, kCancelTag);
}

void Ring::submit() {
  while (io_uring_sq_ready(&ring_) > 0) {
    const int result = io_uring_submit(&ring_);
    QEEP_CHECK(result >= 0 || result == -EINTR || result == -EAGAIN || result == -ENOMEM);
    if (result <= 0) std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
}

std::optional<Ring::Completion> Ring::collect(int (*next_completion)(io_uring*, io_uring_cqe**)) {
  io_uring_cqe* entry = nullptr;
  int result = -EINTR;
  while (result == -EINTR) result = next_completion(&ring_, &entry);
  if (result != 0) return std::nullopt;
  const Completion completion{io_uring_cqe_get_data64(entry), entry->res};
  io_uring_cqe_seen(&ring_, entry);
  return completion;
}

}  // namespace qeep
