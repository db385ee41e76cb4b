#include "daemon/access.h"

namespace qeep {

void Access::set_full_entropy_group(std::string name, std::optional<gid_t> id) {
  full_entropy_group_name_ = std::move(name);
  full_entropy_group_ = id;
}

protocol::Served<Grant> Access::check(protocol::Right right, const Peer& peer) const {
  using protocol::permission_denied;
  using enum protocol::Right::Holder;
  switch (right.holder) {
    case kAnyone:
      return Grant{};
    case kAdministrator:
      if (peer.is_admin()) return Grant{};
      return permission_denied(
          fmt::format("only root and qeepd's user may {}; run this as one of those users, for "
                      "example with sudo",
                      right.subject));
    case kFullEntropyGroup:
      if (peer.may_act_as(full_entropy_group_)) return Grant{};
      return permission_denied(
          fmt::format("full-entropy bytes are only for members of the group '{}'; join that group, "
                      "or ask for mixed bytes",
                      full_entropy_group_name_));
    case kBeaconRequestGroup:
      if (peer.may_act_as(beacon_request_group_)) return Grant{};
      return permission_denied(
          "only root, qeepd's user and members of the beacon's request_group may have inputs "
          "evaluated; use sudo, or join that group");
    case kKeyGroup:
      break;
  }
  return check_key(std::string{right.subject}, peer);
}

protocol::Served<Grant> Access::check_key(const std::string& name, const Peer& peer) const {
  auto key = QEEP_TRY(keyring_.find(name));
  const std::string& group = key->record.group;
  if (peer.may_act_as(keyring_.id_of_group(group))) return Grant{std::move(key)};
  return protocol::permission_denied(
      group.empty()
          ? fmt::format("the key {} has no group, so only root and qeepd's user may use it", name)
          : fmt::format(
                "the key {} is only for members of the group '{}'; join that group to use the key",
                name, group));
}

}  // namespace qeep
