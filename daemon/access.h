#pragma once

#include "daemon/keyring.h"
#include "daemon/server/peer.h"
#include "protocol/method.h"

namespace qeep {

// What comes with a right.
struct Grant {
  std::shared_ptr<const StoredKey> key;  // The very key whose group was checked.
};

// Who has which right. Only the loop's thread uses it.
class Access {
 public:
  explicit Access(const Keyring& keyring) : keyring_{keyring} {}

  // Without an id, only administrators have the right.
  void set_full_entropy_group(std::string name, std::optional<gid_t> id);
  void set_beacon_request_group(gid_t id) { beacon_request_group_ = id; }

  protocol::Served<Grant> check(protocol::Right right, const Peer& peer) const;

 private:
  protocol::Served<Grant> check_key(const std::string& name, const Peer& peer) const;

  const Keyring& keyring_;
  std::string full_entropy_group_name_;
  std::optional<gid_t> full_entropy_group_;
  std::optional<gid_t> beacon_request_group_;
};

}  // namespace qeep
