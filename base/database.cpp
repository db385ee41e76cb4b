#include "base/database.h"

#include <sqlite3.h>

#include <array>
#include <filesystem>
#include <memory>

#include "base/files.h"

namespace qeep {
namespace {

// Each makes the next format from the one before. docs/architecture.md says what the columns hold.
constexpr std::array kUpgrades{R"(
CREATE TABLE capture (fingerprint TEXT PRIMARY KEY, spent INTEGER NOT NULL) STRICT;
CREATE TABLE budget (
  account TEXT PRIMARY KEY, month INTEGER NOT NULL, used INTEGER NOT NULL,
  last INTEGER NOT NULL, due INTEGER NOT NULL, failing INTEGER NOT NULL) STRICT;
CREATE TABLE failure (
  source TEXT PRIMARY KEY, signature TEXT NOT NULL, reason TEXT NOT NULL) STRICT;
CREATE TABLE alarm (
  source TEXT NOT NULL, number INTEGER NOT NULL, time INTEGER NOT NULL, test TEXT NOT NULL,
  description TEXT NOT NULL) STRICT;
CREATE TABLE assessment (
  source TEXT NOT NULL, signature TEXT NOT NULL, time INTEGER NOT NULL, place TEXT NOT NULL,
  samples INTEGER NOT NULL, h_assessed REAL NOT NULL, automatic_claim INTEGER NOT NULL,
  pardoned INTEGER NOT NULL, figures TEXT NOT NULL) STRICT;
)",
                               R"(
ALTER TABLE budget ADD COLUMN quiet INTEGER NOT NULL DEFAULT 0;
ALTER TABLE budget ADD COLUMN quiet_from INTEGER NOT NULL DEFAULT 0;
CREATE TABLE other_month (
  account TEXT NOT NULL, month INTEGER NOT NULL, used INTEGER NOT NULL,
  PRIMARY KEY (account, month)) STRICT;
)"};
constexpr std::int64_t kFormatVersion = kUpgrades.size();

int bind_value(sqlite3_stmt* statement, int place, const Database::Value& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) {
    return sqlite3_bind_int64(statement, place, *number);
  }
  if (const auto* real = std::get_if<double>(&value)) {
    return sqlite3_bind_double(statement, place, *real);
  }
  const auto& text = std::get<std::string>(value);
  return sqlite3_bind_text64(statement, place, text.data(), text.size(), nullptr, SQLITE_UTF8);
}

// Lets go of the file's lock, and of the caller's values.
void make_ready(sqlite3_stmt* statement) {
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
}

Database::Row read_row(sqlite3_stmt* statement) {
  std::vector<Database::Value> values;
  for (int column = 0; column < sqlite3_column_count(statement); ++column) {
    const int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_INTEGER) {
      values.emplace_back(static_cast<std::int64_t>(sqlite3_column_int64(statement, column)));
    } else if (type == SQLITE_FLOAT) {
      values.emplace_back(sqlite3_column_double(statement, column));
    } else {
      const std::uint8_t* text = sqlite3_column_text(statement, column);
      const auto size = static_cast<std::size_t>(sqlite3_column_bytes(statement, column));
      values.emplace_back(std::string{text_of({text, size})});
    }
  }
  return Database::Row{std::move(values)};
}

}  // namespace

Database::Database(const std::string& folder) : path_{folder + "/state.db"} {
  if (const Status opened = open(folder + "/state.stamp"); !opened) problem_ = opened.error();
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(handle_);
}

Status Database::open(const std::string& stamp) {
  std::error_code absent;
  const bool made_before = std::filesystem::exists(stamp, absent);
  const Error lost = unavailable(
      "{}: the record of what is spent is missing or empty; restore it, or retire every capture "
      "that was ever used and then remove {}",
      path_, stamp);
  if (made_before && !std::filesystem::exists(path_, absent)) return lost;
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  if (sqlite3_open_v2(path_.c_str(), &handle_, flags, nullptr) != SQLITE_OK) return last_error();
  sqlite3_busy_timeout(handle_, 5000);  // A backup may be reading.

  const auto version = QEEP_TRY(run("PRAGMA user_version")).at(0).get<std::int64_t>(0);
  if (version < 0 || (version == 0 && made_before)) return lost;
  if (version > kFormatVersion) {
    return unavailable("{}: format {} was written by a later qeep; upgrade qeep", path_, version);
  }
  // With a rollback journal and no write-ahead log, the one file holds every commit.
  QEEP_TRY(run("PRAGMA journal_mode = TRUNCATE"));
  QEEP_TRY(run("PRAGMA synchronous = FULL"));
  if (version < kFormatVersion) QEEP_TRY(transaction([&] { return upgrade_from(version); }));

  const auto verdict = QEEP_TRY(run("PRAGMA integrity_check(1)")).at(0).get<std::string>(0);
  if (verdict != "ok") return unavailable("{}: damaged ({}); restore it", path_, verdict);
  if (made_before) return Ok{};
  return replace_file(stamp, bytes_of("qeepd has made state.db here.\n"), 0600);
}

Status Database::upgrade_from(std::int64_t version) {
  std::string script;
  for (const char* upgrade : std::span{kUpgrades}.subspan(version)) script += upgrade;
  script += fmt::format("PRAGMA user_version = {};", kFormatVersion);
  if (sqlite3_exec(handle_, script.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    return last_error();
  }
  return Ok{};
}

Error Database::last_error() const {
  const int code = sqlite3_errcode(handle_);
  const bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
  return unavailable("{}: {}; {}", path_, sqlite3_errmsg(handle_),
                     damaged ? "restore it" : "check the disk's space and the file's permissions");
}

Result<sqlite3_stmt*> Database::prepare(const char* sql) {
  const auto known = statements_.find(std::string_view{sql});
  if (known != statements_.end()) return known->second;
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(handle_, sql, -1, &prepared, nullptr) != SQLITE_OK) return last_error();
  return statements_[sql] = prepared;
}

Result<Database::Rows> Database::run(const char* sql, const std::vector<Value>& values) {
  const std::scoped_lock lock{mutex_};
  if (problem_) return *problem_;
  sqlite3_stmt* prepared = QEEP_TRY(prepare(sql));
  const std::unique_ptr<sqlite3_stmt, decltype(&make_ready)> in_use{prepared, make_ready};
  int place = 0;
  for (const Value& value : values) QEEP_CHECK(bind_value(prepared, ++place, value) == SQLITE_OK);

  Rows rows;
  int outcome = sqlite3_step(prepared);
  for (; outcome == SQLITE_ROW; outcome = sqlite3_step(prepared)) {
    rows.push_back(read_row(prepared));
  }
  if (outcome != SQLITE_DONE) return last_error();
  return rows;
}

Status Database::transaction(const std::function<Status()>& body) {
  const std::scoped_lock lock{mutex_};
  QEEP_TRY(run("BEGIN IMMEDIATE"));
  Status outcome = body();
  if (outcome) {
    const auto committed = run("COMMIT");
    if (committed) return Ok{};
    outcome = committed.error();
  }
  (void)run("ROLLBACK");
  return outcome;
}

}  // namespace qeep
