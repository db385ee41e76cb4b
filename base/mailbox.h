#pragma once

#include <mutex>
#include <utility>
#include <vector>

#include "base/wakeup.h"

namespace qeep {

// How other threads hand work to one thread, and end its wait. Messages keep their order.
template <typename Message>
class Mailbox {
 public:
  // For any thread.
  void post(Message message) {
    std::unique_lock lock{mutex_};
    messages_.push_back(std::move(message));
    const bool first = messages_.size() == 1;
    lock.unlock();
    if (first) wake();
  }
  void wake() const { wakeup_.ring(); }

  // For the owner, who calls take() after every wait.
  std::vector<Message> take() {
    const std::scoped_lock lock{mutex_};
    return std::exchange(messages_, {});
  }
  // Until a message or a wake(), or `deadline`, or until `other` is readable.
  void wait_until(Instant deadline, int other = -1) const { wakeup_.wait_until(deadline, other); }

  // For an owner who has a poll of their own, and calls take_when_readable() after it.
  int fd() const { return wakeup_.fd(); }
  std::vector<Message> take_when_readable() {
    wakeup_.clear();
    return take();
  }

 private:
  std::mutex mutex_;
  std::vector<Message> messages_;
  Wakeup wakeup_;
};

}  // namespace qeep
