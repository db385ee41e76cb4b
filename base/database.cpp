#include "base/database.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/files.h"

namespace qeep {
namespace {

int bind_value(sqlite3_stmt* statement, int place, const Database::Value& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) {
    return sqlite3_bind_int64(statement, place, *number);
  }
  if (const auto* real = std::get_if<double>(&value)) {
    return sqlite3_bind_double(statement, place, *real);
  }
  if (const auto* bytes = std::get_if<Bytes>(&value)) {
    return sqlite3_bind_blob64(statement, place, bytes->data(), bytes->size(), nullptr);
  }
  const auto& text = std::get<std::string>(value);
  return sqlite3_bind_text64(statement, place, text.data(), text.size(), nullptr, SQLITE_UTF8);
}

// Lets go of the file's lock, and of the caller's values.
void make_ready(sqlite3_stmt* statement) {
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
}

// A STRICT table breaks this only where the file is damaged.
bool has_declared_type(sqlite3_stmt* statement, int column) {
  constexpr std::array<std::string_view, 5> kTypes{"INTEGER", "REAL", "TEXT", "BLOB", "NULL"};
  const char* declared = sqlite3_column_decltype(statement, column);
  return declared == nullptr ||
         declared == kTypes.at(sqlite3_column_type(statement, column) - SQLITE_INTEGER);
}

std::optional<Database::Row> read_row(sqlite3_stmt* statement) {
  std::vector<Database::Value> values;
  for (int column = 0; column < sqlite3_column_count(statement); ++column) {
    const int type = sqlite3_column_type(statement, column);
    if (!has_declared_type(statement, column)) return std::nullopt;
    if (type == SQLITE_INTEGER) {
      values.emplace_back(static_cast<std::int64_t>(sqlite3_column_int64(statement, column)));
    } else if (type == SQLITE_FLOAT) {
      values.emplace_back(sqlite3_column_double(statement, column));
    } else if (type == SQLITE_BLOB) {
      const auto* bytes = static_cast<const std::uint8_t*>(sqlite3_column_blob(statement, column));
      values.emplace_back(Bytes(bytes, bytes + sqlite3_column_bytes(statement, column)));
    } else {
      const std::uint8_t* text = sqlite3_column_text(statement, column);
      const auto size = static_cast<std::size_t>(sqlite3_column_bytes(statement, column));
      values.emplace_back(std::string{text_of({text, size})});
    }
  }
  return Database::Row{std::move(values)};
}

}  // namespace

Database::Database(const std::string& folder, const Schema& schema)
    : folder_{folder}, path_{fmt::format("{}/{}.db", folder, schema.name)} {
  const Status opened = open(fmt::format("{}/{}.stamp", folder, schema.name), schema);
  if (!opened) problem_ = opened.error();
}

Status Database::open(const std::string& stamp, const Schema& schema) {
  std::error_code absent;
  const bool made_before = std::filesystem::exists(stamp, absent);
  const Error lost = unavailable(
      "{}: {} is missing or empty; restore it from a backup. If there is no backup, {} and then "
      "remove {}",
      path_, schema.contents, schema.before_starting_anew, stamp);
  if (made_before && !std::filesystem::exists(path_, absent)) return lost;
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  sqlite3* made = nullptr;
  const int outcome = sqlite3_open_v2(path_.c_str(), &made, flags, nullptr);
  handle_.reset(made);
  if (outcome != SQLITE_OK) return last_error();
  sqlite3_busy_timeout(handle_.get(), 5000);  // A backup may be reading.

  const auto version = QEEP_TRY(run("PRAGMA user_version")).at(0).get<std::int64_t>(0);
  if (version < 0 || (version == 0 && made_before)) return lost;
  const std::int64_t newest = std::ranges::max(schema.upgrades, {}, &Upgrade::format).format;
  if (version > newest) {
    return unavailable("{}: format {} was written by a later qeep; upgrade qeep", path_, version);
  }
  // With a rollback journal and no write-ahead log, the one file holds every commit.
  QEEP_TRY(run("PRAGMA journal_mode = TRUNCATE"));
  QEEP_TRY(run("PRAGMA synchronous = FULL"));
  QEEP_TRY(run("PRAGMA temp_store = MEMORY"));
  if (version < newest) QEEP_TRY(transaction([&] { return upgrade(schema, version, newest); }));

  QEEP_TRY(check_integrity(schema));
  if (made_before) return Ok{};
  return replace_file(stamp, bytes_of(fmt::format("qeep has made {}.db here.\n", schema.name)),
                      0600);
}

Error Database::damage(std::string_view what) const {
  return unavailable("{}: the database is damaged ({}); restore it from a backup", path_, what);
}

// A whole check takes about a second for each 30 MiB.
Status Database::check_integrity(const Schema& schema) {
  constexpr std::int64_t kMostPages = 2048;
  std::vector<std::string> parts{"1"};  // The whole file, up to its first fault.
  if (QEEP_TRY(run("PRAGMA page_count")).at(0).get<std::int64_t>(0) > kMostPages) {
    parts.clear();
    for (const Row& table : QEEP_TRY(run("SELECT name FROM sqlite_schema WHERE type = 'table'"))) {
      const auto& name = table.get<std::string>(0);
      if (std::ranges::count(schema.bulk_tables, name) == 0) parts.push_back(name);
    }
  }
  for (const std::string& part : parts) {
    const Rows verdict = QEEP_TRY(run(fmt::format("PRAGMA integrity_check({})", part).c_str()));
    if (const auto& word = verdict.at(0).get<std::string>(0); word != "ok") return damage(word);
  }
  return Ok{};
}

Status Database::upgrade(const Schema& schema, std::int64_t from, std::int64_t to) {
  std::string script;
  for (std::int64_t format = from + 1; format <= to; ++format) {
    for (const Upgrade& each : schema.upgrades) {
      if (each.format == format) script += each.sql;
    }
  }
  script += fmt::format("PRAGMA user_version = {};", to);
  if (sqlite3_exec(handle_.get(), script.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    return last_error();
  }
  return Ok{};
}

Error Database::last_error() const {
  const int code = sqlite3_errcode(handle_.get());
  const bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
  return unavailable(
      "{}: {}; {}", path_, sqlite3_errmsg(handle_.get()),
      damaged ? "restore it from a backup" : "check the disk's space and the file's permissions");
}

Result<sqlite3_stmt*> Database::prepare(const char* sql) {
  const auto known = statements_.find(std::string_view{sql});
  if (known != statements_.end()) return known->second.get();
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(handle_.get(), sql, -1, &prepared, nullptr) != SQLITE_OK) {
    return last_error();
  }
  statements_[sql].reset(prepared);
  return prepared;
}

Result<Database::Rows> Database::run(const char* sql, const std::vector<Value>& values) {
  const std::scoped_lock lock{mutex_};
  if (problem_) return *problem_;
  sqlite3_stmt* prepared = QEEP_TRY(prepare(sql));
  const Handle<sqlite3_stmt, make_ready> in_use{prepared};
  int place = 0;
  for (const Value& value : values) QEEP_CHECK(bind_value(prepared, ++place, value) == SQLITE_OK);

  Rows rows;
  int outcome = sqlite3_step(prepared);
  for (; outcome == SQLITE_ROW; outcome = sqlite3_step(prepared)) {
    std::optional<Row> row = read_row(prepared);
    if (!row) return damage("a value has the wrong type");
    rows.push_back(*std::move(row));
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
