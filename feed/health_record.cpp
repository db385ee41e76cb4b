#include "feed/health_record.h"

#include "base/log.h"

namespace qeep {
namespace {

std::string reading_of(const SourceConfig& config) {
  const SampleEncoding& encoding = config.encoding;
  return fmt::format("{} {} {} {} {} {} {}", config.kind, name_of(encoding.format), encoding.bits,
                     encoding.word_bits, encoding.byte_order ? name_of(*encoding.byte_order) : "-",
                     encoding.low_bit.value_or(-1), config.settings.place());
}

template <typename Entry>
void append_bounded(std::vector<Entry>& entries, Entry entry) {
  entries.push_back(std::move(entry));
  if (entries.size() > HealthRecord::kKept) entries.erase(entries.begin());
}

}  // namespace

std::vector<Upgrade> HealthRecord::tables() {
  constexpr const char* kFirst = R"(
CREATE TABLE failure (
  source TEXT PRIMARY KEY, signature TEXT NOT NULL, reason TEXT NOT NULL) STRICT;
CREATE TABLE alarm (
  source TEXT NOT NULL, number INTEGER NOT NULL, time INTEGER NOT NULL, test TEXT NOT NULL,
  description TEXT NOT NULL) STRICT;
CREATE TABLE assessment (
  source TEXT NOT NULL, signature TEXT NOT NULL, time INTEGER NOT NULL, place TEXT NOT NULL,
  samples INTEGER NOT NULL, h_assessed REAL NOT NULL, automatic_claim INTEGER NOT NULL,
  pardoned INTEGER NOT NULL, figures TEXT NOT NULL) STRICT;
)";
  return {{1, kFirst}};
}

HealthRecord::HealthRecord(Database& database, const SourceConfig& config)
    : database_{database},
      source_{config.name},
      reading_{reading_of(config)},
      judging_{fmt::format("{} {}", config.claim.value_or(Entropy{}).millibits(), reading_)} {
  HealthHistory& history = edit();
  for (const auto& row :
       run("SELECT time, test, description, number FROM alarm WHERE source = ? ORDER BY rowid",
           {source_})) {
    history.alarms.push_back(
        {row.get<std::int64_t>(0), row.get<std::string>(1), row.get<std::string>(2)});
    history.alarms_raised = row.get<std::int64_t>(3);
  }
  for (const auto& row :
       run("SELECT time, place, samples, h_assessed, automatic_claim, pardoned, figures "
           "FROM assessment WHERE source = ? AND signature = ? ORDER BY rowid",
           {source_, reading_})) {
    history.assessments.push_back(
        {row.get<std::int64_t>(0), row.get<std::string>(1),
         static_cast<std::uint64_t>(row.get<std::int64_t>(2)), row.get<double>(3),
         Entropy::of_millibits(row.get<std::int64_t>(4)), row.get<std::int64_t>(5) != 0});
    history.latest_figures = row.get<std::string>(6);
  }
}

Database::Rows HealthRecord::run(const char* sql, const std::vector<Database::Value>& values) {
  Result<Database::Rows> rows = database_.run(sql, values);
  if (rows) return *std::move(rows);
  // A database that did not open has been reported once, for all sources.
  if (!database_.problem()) log(Severity::kError, "source '{}': {}", source_, rows.error().message);
  return {};
}

HealthHistory& HealthRecord::edit() {
  auto copy = std::make_shared<HealthHistory>(*history_);
  history_ = copy;
  return *copy;
}

std::optional<std::string> HealthRecord::failure() {
  const auto rows =
      run("SELECT reason FROM failure WHERE source = ? AND signature = ?", {source_, judging_});
  return rows.empty() ? std::nullopt : std::optional{rows[0].get<std::string>(0)};
}

void HealthRecord::set_failure(const std::optional<std::string>& reason) {
  if (reason) {
    run("INSERT OR REPLACE INTO failure VALUES (?, ?, ?)", {source_, judging_, *reason});
  } else {
    run("DELETE FROM failure WHERE source = ?", {source_});
  }
}

void HealthRecord::add_alarm(AlarmEntry alarm) {
  HealthHistory& history = edit();
  run("INSERT INTO alarm VALUES (?, ?, ?, ?, ?)",
      {source_, ++history.alarms_raised, alarm.time, alarm.test, alarm.description});
  run("DELETE FROM alarm WHERE rowid IN (SELECT rowid FROM alarm WHERE source = ? "
      "ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
      {source_, kKept});
  append_bounded(history.alarms, std::move(alarm));
}

void HealthRecord::add_assessment(AssessmentEntry assessment, std::string figures) {
  run("INSERT INTO assessment VALUES (?, ?, ?, ?, ?, ?, ?, 0, ?)",
      {source_, reading_, assessment.time, assessment.place,
       static_cast<std::int64_t>(assessment.samples), assessment.h_assessed,
       static_cast<std::int64_t>(assessment.automatic_claim.millibits()), figures});
  run("DELETE FROM assessment WHERE rowid IN (SELECT rowid FROM assessment WHERE source = ? "
      "ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
      {source_, kKept});
  HealthHistory& history = edit();
  append_bounded(history.assessments, std::move(assessment));
  history.latest_figures = std::move(figures);
}

void HealthRecord::acknowledge_latest() {
  run("UPDATE assessment SET pardoned = 1 WHERE rowid = "
      "(SELECT max(rowid) FROM assessment WHERE source = ? AND signature = ?)",
      {source_, reading_});
  edit().assessments.back().acknowledged = true;
}

}  // namespace qeep
