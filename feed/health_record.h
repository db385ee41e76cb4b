#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/database.h"
#include "feed/source_config.h"

namespace qeep {

struct AlarmEntry {
  std::int64_t time = 0;
  std::string test;
  std::string description;
};

struct AssessmentEntry {
  std::int64_t time = 0;
  std::string place;  // Of a file's block; see Preview.
  std::uint64_t samples = 0;
  double h_assessed = 0;
  Entropy automatic_claim;    // Under entropy = "auto".
  bool acknowledged = false;  // By a reset. Its column is called pardoned.
};

// Oldest first. It holds figures, never samples.
struct HealthHistory {
  std::int64_t alarms_raised = 0;  // With those that are no longer kept.
  std::vector<AlarmEntry> alarms;
  std::vector<AssessmentEntry> assessments;
  std::string latest_figures;  // From encode_figures().
};

// What the state database remembers of one source's health, so that a restart clears nothing. If
// a write fails, that is logged and the record lives on in memory.
//
// An assessment holds for as long as the source is read the same way, and a failure for as long as
// its claim is the same too.
class HealthRecord {
 public:
  static constexpr std::int64_t kKept = 500;  // Of alarms, and of assessments.

  static std::vector<Upgrade> tables();

  HealthRecord(Database& database, const SourceConfig& config);

  // Why the record could not be read, if so.
  const std::optional<Error>& problem() const { return database_.problem(); }

  std::optional<std::string> failure();
  void set_failure(const std::optional<std::string>& reason);

  // A snapshot, which other threads may keep.
  const std::shared_ptr<const HealthHistory>& history() const { return history_; }
  void add_alarm(AlarmEntry alarm);
  void add_assessment(AssessmentEntry assessment, std::string figures);
  void acknowledge_latest();

 private:
  Database::Rows run(const char* sql, const std::vector<Database::Value>& values);
  HealthHistory& edit();

  Database& database_;
  std::string source_;
  std::string reading_;
  std::string judging_;
  std::shared_ptr<const HealthHistory> history_ = std::make_shared<HealthHistory>();
};

}  // namespace qeep
