#pragma once

#include <sys/types.h>

#include <unordered_map>

#include "base/bytes.h"

namespace qeep {

// Counts each user's connections and buffered bytes, so that nobody can crowd out the others.
class Allowances {
 public:
  static constexpr std::size_t kBytesPerUser = 64 * kMiB;
  static constexpr std::size_t kBytesInAll = 256 * kMiB;
  // What a user may still buffer when all users together are past kBytesInAll.
  static constexpr std::size_t kBytesAssured = 2 * kMiB;
  // The kernel holds unread replies too, about 200 KiB a connection. A user's further connections
  // get less.
  static constexpr std::size_t kWideConnections = 256;
  static constexpr std::size_t kNarrowSendBuffer = 16 * kKiB;

  struct Account {
    std::size_t connections = 0;
    std::size_t bytes = 0;
  };

  explicit Allowances(std::size_t max_connections) : max_connections_{max_connections} {}

  // A user may hold as many connections as would then be left, so a newcomer nearly always gets
  // one. Null when the user has their allowance.
  Account* admit(uid_t user) {
    const auto known = accounts_.find(user);
    const std::size_t held = known == accounts_.end() ? 0 : known->second.connections;
    if (held + connections_ >= max_connections_) return nullptr;
    Account& account = accounts_[user];
    ++account.connections;
    ++connections_;
    return &account;
  }
  void leave(uid_t user) {
    --connections_;
    if (--accounts_.at(user).connections == 0) accounts_.erase(user);
  }

  // One connection's buffered bytes have gone from `before` to `after`.
  void update(Account& account, std::size_t before, std::size_t after) {
    account.bytes += after - before;
    bytes_ += after - before;
  }
  bool has_room(const Account& account, std::size_t more) const {
    return account.bytes + more <= (bytes_ + more > kBytesInAll ? kBytesAssured : kBytesPerUser);
  }

  std::size_t connections() const { return connections_; }
  std::size_t connections_per_user() const { return (max_connections_ + 1) / 2; }

 private:
  std::size_t max_connections_;
  std::size_t connections_ = 0;
  std::size_t bytes_ = 0;
  std::unordered_map<uid_t, Account> accounts_;
};

}  // namespace qeep
