#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/bytes.h"
#include "base/handle.h"
#include "base/result.h"

namespace qeep {

// What one module adds to its tables in one format of a database. A released one never changes.
struct Upgrade {
  std::int64_t format;
  const char* sql;
};

struct Schema {
  std::string name = "state";     // Of the files NAME.db and NAME.stamp.
  std::vector<Upgrade> upgrades;  // The highest format among them is the database's.
  // For the error that a lost database gets.
  std::string contents = "the database";
  std::string before_starting_anew = "accept the loss of its contents";
  // Tables that grow without limit. In a large file they are not checked for damage when it opens.
  std::vector<std::string> bulk_tables;
};

// A SQLite file, for any thread. A change is on disk when its call returns, so a call can take as
// long as the disk does. If the file could not be opened, every call returns that error.
class Database {
 public:
  using Value = std::variant<std::int64_t, double, std::string, Bytes>;
  class Row {
   public:
    explicit Row(std::vector<Value> values) : values_{std::move(values)} {}
    template <typename T>
    const T& get(std::size_t column) const {
      const T* value = std::get_if<T>(&values_.at(column));
      QEEP_CHECK(value != nullptr);  // run() has held each value to the type of its column.
      return *value;
    }

   private:
    std::vector<Value> values_;
  };
  using Rows = std::vector<Row>;

  // Creates the file the first time only: an empty one must never stand in for one that is lost.
  Database(const std::string& folder, const Schema& schema);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database() = default;

  const std::optional<Error>& problem() const { return problem_; }
  const std::string& folder() const { return folder_; }
  // For a reader that finds the content wrong.
  Error damage(std::string_view what) const;

  // One statement, with `values` bound to its placeholders. It is compiled once and kept, so `sql`
  // is one of a fixed few.
  Result<Rows> run(const char* sql, const std::vector<Value>& values = {});
  // Keeps all that `body` ran, or none of it.
  Status transaction(const std::function<Status()>& body);

 private:
  Status open(const std::string& stamp, const Schema& schema);
  Status upgrade(const Schema& schema, std::int64_t from, std::int64_t to);
  Status check_integrity(const Schema& schema);
  Result<sqlite3_stmt*> prepare(const char* sql);
  Error last_error() const;

  std::string folder_;
  std::string path_;
  std::recursive_mutex mutex_;
  Handle<sqlite3, sqlite3_close> handle_;
  std::map<std::string, Handle<sqlite3_stmt, sqlite3_finalize>, std::less<>> statements_;
  std::optional<Error> problem_;
};

}  // namespace qeep
