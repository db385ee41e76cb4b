#include "daemon/chores.h"

namespace qeep {

Chores::Chores(EventLoop& loop)
    : loop_{loop}, thread_{[this](const std::stop_token& stop) { work(stop); }} {}

void Chores::work(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "qeep-chores");
  const std::stop_callback wake{stop, [this] { waiting_.wake(); }};
  while (!stop.stop_requested()) {
    waiting_.wait_until(Instant::max());
    for (Chore& chore : waiting_.take()) {
      if (stop.stop_requested()) return;
      loop_.post(std::exchange(chore, nullptr)());  // A chore may hold a secret, so it goes now.
    }
  }
}

}  // namespace qeep
