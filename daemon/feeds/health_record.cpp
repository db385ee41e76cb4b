#include "daemon/feeds/health_record.h"

namespace qeep {

Result<std::optional<std::string>> HealthRecord::failure() {
  const auto rows = QEEP_TRY(database_.run(
      "SELECT reason FROM failure WHERE source = ? AND signature = ?", {source_, signature_}));
  if (rows.empty()) return std::nullopt;
  return rows[0].get<std::string>(0);
}

Status HealthRecord::set_failure(const std::optional<std::string>& reason) {
  QEEP_TRY(reason ? database_.run("INSERT OR REPLACE INTO failure VALUES (?, ?, ?)",
                                  {source_, signature_, *reason})
                  : database_.run("DELETE FROM failure WHERE source = ?", {source_}));
  return Ok{};
}

Result<std::vector<AlarmEntry>> HealthRecord::alarms() {
  const auto rows = QEEP_TRY(database_.run(
      "SELECT time, test, description FROM alarm WHERE source = ? ORDER BY rowid", {source_}));
  std::vector<AlarmEntry> entries;
  entries.reserve(rows.size());
  for (const auto& row : rows) {
    entries.push_back({row.get<std::int64_t>(0), row.get<std::string>(1), row.get<std::string>(2)});
  }
  return entries;
}

Status HealthRecord::add_alarm(const AlarmEntry& alarm) {
  return database_.transaction([&]() -> Status {
    QEEP_TRY(database_.run("INSERT INTO alarm VALUES (?, ?, ?, ?)",
                           {source_, alarm.time, alarm.test, alarm.description}));
    QEEP_TRY(
        database_.run("DELETE FROM alarm WHERE rowid IN (SELECT rowid FROM alarm WHERE source = ? "
                      "ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
                      {source_, kAlarmsKept}));
    return Ok{};
  });
}

}  // namespace qeep
