#pragma once

#include <functional>
#include <thread>

#include "base/mailbox.h"

namespace qeep::gateway {

using Task = std::function<void()>;
// Has the loop run a task. Any thread may call it.
using PostToLoop = std::function<void(Task)>;

// A thread for calls that wait for the daemon or the disk. A job returns what the loop does next.
class Worker {
 public:
  using Job = std::function<Task()>;

  explicit Worker(PostToLoop post)
      : thread_{[this, post = std::move(post)](const std::stop_token& stop) {
          const std::stop_callback wake{stop, [this] { jobs_.wake(); }};
          while (!stop.stop_requested()) {
            jobs_.wait_until(Instant::max());
            for (const Job& job : jobs_.take()) post(job());
          }
        }} {}

  void add(Job job) { jobs_.post(std::move(job)); }

 private:
  Mailbox<Job> jobs_;
  std::jthread thread_;
};

}  // namespace qeep::gateway
