#include "sources/ledger/marks.h"

namespace qeep::ledger {
namespace {

// Each costs a read whenever a file with that head is opened. Anchors stand in for older ones.
constexpr std::size_t kMostMarksOfAHead = 16;

}  // namespace

Mark Mark::seal(const CaptureId& id, const Fingerprints& keyed, ByteView opening,
                const Excerpt& excerpt, std::uint64_t position) {
  const std::string seal =
      keyed.name({bytes_of(fmt::format("{} ", position)),
                  opening.first(std::min<std::uint64_t>(position, opening.size())),
                  excerpt.between(position - std::min(position, kSealedUnits), position)});
  return {fmt::format("{}:{}", id.of_units, seal), position};
}

// The rows of format 2, samples:HASH and bits:HASH, are read and never written. Format 3 adds
// samples:HEAD:SEAL in units, bits:HEAD:WIDTH in bits, and learnt:samples:HEAD in units.
std::vector<Upgrade> Marks::tables() {
  return {
      {1, "CREATE TABLE capture (fingerprint TEXT PRIMARY KEY, spent INTEGER NOT NULL) STRICT;"}};
}

Result<std::vector<Mark>> Marks::rows_under(const std::string& prefix) const {
  std::vector<Mark> rows;
  for (const auto& row : QEEP_TRY(database_->run(
           "SELECT fingerprint, spent FROM capture WHERE fingerprint > ? AND fingerprint < ? "
           "ORDER BY rowid",
           {prefix + ':', prefix + ';'}))) {
    rows.push_back({row.get<std::string>(0), static_cast<std::uint64_t>(std::max<std::int64_t>(
                                                 row.get<std::int64_t>(1), 0))});
  }
  return rows;
}

Result<std::uint64_t> Marks::get(const std::string& name) const {
  const auto rows =
      QEEP_TRY(database_->run("SELECT spent FROM capture WHERE fingerprint = ?", {name}));
  return rows.empty() ? 0 : rows[0].get<std::int64_t>(0);
}

Status Marks::put(const std::string& name, std::uint64_t value) {
  QEEP_TRY(database_->run("INSERT OR REPLACE INTO capture VALUES (?, ?)",
                          {name, static_cast<std::int64_t>(value)}));
  return Ok{};
}

Status Marks::erase(const std::string& name) {
  QEEP_TRY(database_->run("DELETE FROM capture WHERE fingerprint = ?", {name}));
  return Ok{};
}

Result<HeadRecord> Marks::read() const {
  const auto units_of = [this](std::uint64_t bits) {
    return (bits + id_.unit_bits - 1) / id_.unit_bits;
  };
  HeadRecord record;
  record.marks = QEEP_TRY(rows_under(id_.of_units));
  const std::uint64_t samples = QEEP_TRY(get(id_.former_of_samples));
  const std::uint64_t bits = QEEP_TRY(get(id_.former_of_bits));
  record.spent_formerly = units_of(std::max(samples * id_.sample_bits, bits));
  for (const Mark& width : QEEP_TRY(rows_under(id_.of_bits))) {
    if (width.name == own_width()) continue;
    record.spent_at_other_width = std::max(record.spent_at_other_width, units_of(width.position));
  }
  return record;
}

Status Marks::move(const HeadRecord& record, const Mark& from, const Mark& to) {
  if (!from.name.empty()) {
    QEEP_TRY(erase(from.name));
  } else if (record.marks.size() >= kMostMarksOfAHead) {
    QEEP_TRY(erase(record.marks.front().name));
  }
  QEEP_TRY(put(to.name, to.position));
  const std::uint64_t bits = QEEP_TRY(get(own_width()));
  const bool leads = bits <= std::max(from.position, to.position) * id_.unit_bits;
  return leads ? put(own_width(), to.position * id_.unit_bits) : Ok{};
}

Result<std::uint64_t> Marks::learnt() const { return get("learnt:" + id_.of_units); }

Status Marks::set_learnt(std::uint64_t units) { return put("learnt:" + id_.of_units, units); }

}  // namespace qeep::ledger
