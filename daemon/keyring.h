// The key store as the services see it: who may use which key, and a thread for what waits on the
// disk. Only the loop's thread calls it.
#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "daemon/services/status_board.h"
#include "daemon/varlink/call.h"
#include "keys/key_store.h"

namespace qeep {

class Keyring {
 public:
  // A folder that cannot be read stops the keys, and nothing else.
  Keyring(EventLoop& loop, const std::string& folder, StatusBoard& board);

  // Each of these three gives null after answering the call with the reason.
  KeyStore* store(varlink::Call& call);
  std::shared_ptr<const StoredKey> find(varlink::Call& call, const std::string& name);
  // For a caller who is an administrator or in the key's group.
  std::shared_ptr<const StoredKey> find_for_use(varlink::Call& call, const std::string& name);

  void learn_group(const std::string& name, gid_t id) { groups_[name] = id; }

  // Runs `slow` on the disk's thread, and then the task that it returns on the loop's.
  void in_background(std::function<EventLoop::Task()> slow);

 private:
  void resolve_group(const std::string& name, StatusBoard& board);
  void report(varlink::Json& status) const;
  void work(const std::stop_token& stop);

  EventLoop& loop_;
  Result<std::unique_ptr<KeyStore>> store_;
  std::map<std::string, std::optional<gid_t>> groups_;
  std::vector<std::string> stopped_;  // Keys that did not load.

  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<std::function<EventLoop::Task()>> chores_;
  std::jthread thread_;
};

varlink::Answer key_unavailable(const Error& error);
varlink::Answer no_such_key(const Error& error);

}  // namespace qeep
