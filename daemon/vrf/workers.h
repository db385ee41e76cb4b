// The temporal merge for proofs. The loop's thread hands over, at the end of its turn, all the jobs
// that came in during it. Each free worker then takes a share of whatever waits, from any clients,
// and runs it as one batch. Nothing waits for company, and users take turns.
#pragma once

#include <condition_variable>
#include <thread>

#include "daemon/server/turns.h"
#include "daemon/varlink/call.h"
#include "daemon/vrf/jobs.h"

namespace qeep {

struct VrfCounts {
  std::uint64_t proofs = 0;
  std::uint64_t verifications = 0;
  std::uint64_t batches = 0;  // That the proofs and verifications were merged into.
  std::uint64_t slots = 0;
};

// How many of `waiting` requests a worker takes when `free` workers, itself among them, have
// nothing to do. Shares are equal, but made up to whole lanes once those are the faster way.
constexpr std::size_t share_of(std::size_t waiting, std::size_t free, std::size_t lanes) {
  constexpr std::size_t kMostAtOnce = 32;  // About a millisecond of work.
  std::size_t share = (waiting + free - 1) / free;
  if (2 * share > lanes) share = (share + lanes - 1) / lanes * lanes;
  return std::min({share, waiting, kMostAtOnce});
}

class VrfWorkers {
 public:
  VrfWorkers(EventLoop& loop, const Vrf& vrf, std::size_t threads);

  // Defers the call, or refuses it if its user has no room for `cost` bytes.
  void submit(varlink::Call& call, VrfJob job, std::size_t cost);

  const Vrf& vrf() const { return vrf_; }
  std::size_t threads() const { return threads_.size(); }
  VrfCounts counts() const;

 private:
  struct Waiting {
    uid_t user;
    std::uintptr_t connection;
    varlink::LateAnswer late;
    VrfJob job;
  };
  struct Share {
    std::vector<varlink::LateAnswer> places;
    std::vector<VrfJob> jobs;
  };

  void hand_over();
  void work(const std::stop_token& stop);
  Share take_share();
  void answer(const Share& share, std::size_t first, std::size_t count);

  EventLoop& loop_;
  const Vrf& vrf_;
  std::vector<Waiting> arrived_;  // In this turn. Only the loop's thread touches it.

  mutable std::mutex mutex_;
  std::condition_variable_any wake_;
  Turns<Turns<Line<Waiting>>> queue_;
  std::size_t waiting_ = 0;
  std::size_t free_;
  VrfCounts counts_;
  std::vector<std::jthread> threads_;  // Last, so they end before the rest goes.
};

}  // namespace qeep
