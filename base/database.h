#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/result.h"

struct sqlite3;
struct sqlite3_stmt;

namespace qeep {

// state.db, for any thread. A change is on disk when its call returns, so a call can take as long
// as the disk does. If the file could not be opened, every call returns that error.
class Database {
 public:
  using Value = std::variant<std::int64_t, double, std::string>;
  class Row {
   public:
    explicit Row(std::vector<Value> values) : values_{std::move(values)} {}
    template <typename T>
    const T& get(std::size_t column) const {
      const T* value = std::get_if<T>(&values_.at(column));
      QEEP_CHECK(value != nullptr);  // The tables are STRICT.
      return *value;
    }

   private:
    std::vector<Value> values_;
  };
  using Rows = std::vector<Row>;

  // Creates the file the first time only: an empty ledger would spend captures again.
  explicit Database(const std::string& folder);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  const std::optional<Error>& problem() const { return problem_; }

  // One statement, with `values` bound to its placeholders. It is compiled once and kept, so `sql`
  // is one of a fixed few.
  Result<Rows> run(const char* sql, const std::vector<Value>& values = {});
  // Keeps all that `body` ran, or none of it.
  Status transaction(const std::function<Status()>& body);

 private:
  Status open(const std::string& stamp);
  Status upgrade_from(std::int64_t version);
  Result<sqlite3_stmt*> prepare(const char* sql);
  Error last_error() const;

  std::string path_;
  std::recursive_mutex mutex_;
  sqlite3* handle_ = nullptr;
  std::map<std::string, sqlite3_stmt*, std::less<>> statements_;
  std::optional<Error> problem_;
};

}  // namespace qeep
