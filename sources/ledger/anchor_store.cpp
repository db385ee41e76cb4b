#include "sources/ledger/anchor_store.h"

namespace qeep::ledger {
namespace {

constexpr std::size_t kLoggedBytes = 7;

Bytes to_log(std::span<const std::int64_t> fingerprints) {
  Bytes bytes;
  for (const std::int64_t fingerprint : fingerprints) {
    for (std::size_t i = kLoggedBytes; i-- > 0;) {
      bytes.push_back(static_cast<std::uint8_t>(fingerprint >> (8 * i)));
    }
  }
  return bytes;
}

std::int64_t from_log(ByteView bytes) {
  std::int64_t fingerprint = 0;
  for (const std::uint8_t byte : bytes.first(kLoggedBytes)) fingerprint = fingerprint << 8 | byte;
  return fingerprint;
}

}  // namespace

// A row's `total` counts the fingerprints in the log up to and including its own.
std::vector<Upgrade> AnchorStore::tables() {
  constexpr const char* kThird = R"(
CREATE TABLE anchor (fingerprint INTEGER PRIMARY KEY) STRICT;
CREATE TABLE anchor_log (
  total INTEGER PRIMARY KEY, removed INTEGER NOT NULL, fingerprints BLOB NOT NULL) STRICT;
)";
  return {{3, kThird}};
}

// The table in memory is part of the transaction, so it exists only when it agrees with the log.
Result<AnchorStore> AnchorStore::open(Database& database) {
  AnchorStore store{database};
  if (QEEP_TRY(database.run("SELECT 1 FROM temp.sqlite_schema WHERE name = 'logged'")).empty()) {
    QEEP_TRY(database.run("CREATE TEMP TABLE logged (fingerprint INTEGER PRIMARY KEY)"));
    QEEP_TRY(store.replay_log());
  }
  return store;
}

Status AnchorStore::replay_log() {
  for (const auto& row :
       QEEP_TRY(database_->run("SELECT removed, fingerprints FROM anchor_log ORDER BY total"))) {
    const Change change = row.get<std::int64_t>(0) == 0 ? Change::kAdded : Change::kRemoved;
    const ByteView bytes = row.get<Bytes>(1);
    for (std::size_t at = 0; at + kLoggedBytes <= bytes.size(); at += kLoggedBytes) {
      QEEP_TRY(apply(change, from_log(bytes.subspan(at))));
    }
  }
  return Ok{};
}

Status AnchorStore::apply(Change change, std::int64_t fingerprint) {
  QEEP_TRY(database_->run(change == Change::kAdded ? "INSERT OR IGNORE INTO logged VALUES (?)"
                                                   : "DELETE FROM logged WHERE fingerprint = ?",
                          {fingerprint}));
  return Ok{};
}

Result<bool> AnchorStore::has(std::int64_t fingerprint) {
  return !QEEP_TRY(database_->run("SELECT 1 FROM logged WHERE fingerprint = ?1 UNION ALL "
                                  "SELECT 1 FROM anchor WHERE fingerprint = ?1",
                                  {fingerprint}))
              .empty();
}

Status AnchorStore::record(Change change, std::span<const std::int64_t> fingerprints) {
  if (fingerprints.empty()) return Ok{};
  for (const std::int64_t fingerprint : fingerprints) QEEP_TRY(apply(change, fingerprint));
  const auto last = QEEP_TRY(database_->run("SELECT coalesce(max(total), 0) FROM anchor_log"));
  const std::int64_t total = last.at(0).get<std::int64_t>(0) + std::ssize(fingerprints);
  QEEP_TRY(database_->run("INSERT INTO anchor_log VALUES (?, ?, ?)",
                          {total, std::int64_t{change == Change::kRemoved}, to_log(fingerprints)}));
  if (total < kMostInLog) return Ok{};
  QEEP_TRY(database_->run("INSERT OR IGNORE INTO anchor SELECT fingerprint FROM logged"));
  QEEP_TRY(database_->run("DELETE FROM logged"));
  QEEP_TRY(database_->run("DELETE FROM anchor_log"));
  return Ok{};
}

Status AnchorStore::add(std::span<const std::int64_t> fingerprints) {
  return record(Change::kAdded, fingerprints);
}

Status AnchorStore::remove(std::span<const std::int64_t> fingerprints) {
  for (const std::int64_t fingerprint : fingerprints) {
    QEEP_TRY(database_->run("DELETE FROM anchor WHERE fingerprint = ?", {fingerprint}));
  }
  return record(Change::kRemoved, fingerprints);
}

}  // namespace qeep::ledger
