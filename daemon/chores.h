#pragma once

#include <thread>

#include "daemon/server/event_loop.h"

namespace qeep {

// A thread for what may wait on a disk or a directory service, which the loop must not.
class Chores {
 public:
  // Runs on this thread, and returns what is then to run on the loop's.
  using Chore = std::function<EventLoop::Task()>;

  explicit Chores(EventLoop& loop);

  // They run one at a time, in order.
  void add(Chore chore) { waiting_.post(std::move(chore)); }

 private:
  void work(const std::stop_token& stop);

  EventLoop& loop_;
  Mailbox<Chore> waiting_;
  std::jthread thread_;
};

}  // namespace qeep
