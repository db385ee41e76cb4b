#pragma once

#include "daemon/server/event_loop.h"
#include "daemon/server/peer.h"
#include "pool/wait_list.h"

namespace qeep {

// The pool as the loop's thread sees it: both grades of bytes, and who may have which.
class Randomness {
 public:
  explicit Randomness(EventLoop& loop);

  Pool& pool() { return pool_; }
  const Generator& generator() const { return generator_; }
  std::size_t waiting() const { return wait_list_.size(); }

  // Fails only while a required source is missing.
  Status mixed(MutableBytes out);
  // False, with nothing taken, if the bytes would have to be waited for.
  bool ready_full_entropy(const Peer& peer, MutableBytes out) {
    return wait_list_.take_ready(peer.uid, out, now()).has_value();
  }
  // The request's `done` is called on the loop's thread, perhaps before this returns. A deadline
  // of now() takes only what is ready.
  void full_entropy(FullEntropyRequest request);
  Instant now() const { return loop_.now(); }

  void set_full_entropy_group(std::string name, std::optional<gid_t> id);
  // Why `peer` may not have full-entropy bytes, if so.
  std::optional<std::string> full_entropy_denial(const Peer& peer) const;

 private:
  void serve_waiting();
  void schedule_look();

  EventLoop& loop_;
  std::atomic<bool> look_posted_ = false;
  Pool pool_;
  Generator generator_{pool_};
  WaitList wait_list_{pool_, generator_};
  EventLoop::Timer timer_;
  std::string group_name_;
  std::optional<gid_t> group_;
};

}  // namespace qeep
