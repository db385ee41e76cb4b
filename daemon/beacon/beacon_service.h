#pragma once

#include <map>

#include "daemon/config/config.h"
#include "daemon/services/status_board.h"
#include "daemon/varlink/registry.h"
#include "daemon/workers/workers.h"
#include "pool/pool.h"

namespace qeep {

class BeaconThread;
struct BeaconView;

// Serves io.qeep.Beacon, on the loop's thread. Without [beacon] it starts no thread and opens no
// connection, and its methods say so.
class BeaconService {
 public:
  BeaconService(const Config& config, varlink::Registry& registry, EventLoop& loop,
                Workers& workers, Pool& pool, StatusBoard& board);
  BeaconService(const BeaconService&) = delete;
  BeaconService& operator=(const BeaconService&) = delete;
  ~BeaconService();

 private:
  struct Waiter {
    varlink::LateAnswer late;
    Instant deadline;
  };

  void add_methods(varlink::Registry& registry);
  void report(varlink::Json& status) const;
  // Null after answering the call with the reason.
  std::shared_ptr<const BeaconView> view_with_group(varlink::Call& call) const;
  void get_round(varlink::Call& call);
  void get_record(varlink::Call& call);
  void evaluate(varlink::Call& call);
  void answer_waiters();
  void sweep_waiters();

  EventLoop& loop_;
  Workers& workers_;
  std::optional<gid_t> request_group_;
  std::multimap<std::uint64_t, Waiter> waiters_;  // By round.
  EventLoop::Timer sweep_;
  std::unique_ptr<BeaconThread> thread_;
};

}  // namespace qeep
