// The fingerprints of all anchors that are spent.
//
// They come in random order, so putting each straight into a large table would rewrite a page for
// each. New ones are appended to a log and looked up in memory, until there are enough to move.
#pragma once

#include "base/database.h"

namespace qeep::ledger {

// It lives within one transaction.
class AnchorStore {
 public:
  static constexpr std::int64_t kMostInLog = 131'072;

  static std::vector<Upgrade> tables();
  static Result<AnchorStore> open(Database& database);

  Result<bool> has(std::int64_t fingerprint);
  Status add(std::span<const std::int64_t> fingerprints);
  Status remove(std::span<const std::int64_t> fingerprints);

 private:
  enum class Change : std::uint8_t { kAdded, kRemoved };

  explicit AnchorStore(Database& database) : database_{&database} {}

  Status replay_log();
  Status apply(Change change, std::int64_t fingerprint);
  Status record(Change change, std::span<const std::int64_t> fingerprints);

  Database* database_;
};

}  // namespace qeep::ledger
