#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/database.h"

namespace qeep {

struct AlarmEntry {
  std::int64_t time = 0;
  std::string test;
  std::string description;
};

// What the state database remembers of one source's health, so that a restart clears nothing.
class HealthRecord {
 public:
  static constexpr std::int64_t kAlarmsKept = 200;

  // A failure belongs to a signature: changing how the source is read or judged starts afresh.
  HealthRecord(Database& database, std::string source, std::string signature)
      : database_{database}, source_{std::move(source)}, signature_{std::move(signature)} {}

  Result<std::optional<std::string>> failure();
  Status set_failure(const std::optional<std::string>& reason);

  // Oldest first.
  Result<std::vector<AlarmEntry>> alarms();
  Status add_alarm(const AlarmEntry& alarm);

 private:
  Database& database_;
  std::string source_;
  std::string signature_;
};

}  // namespace qeep
