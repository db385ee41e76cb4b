#pragma once

#include <deque>

#include "base/database.h"

namespace qeep {

// Writes that wait, in order, until the database takes them, as it may not while its disk is full.
// One thread owns a queue.
class WriteQueue {
 public:
  explicit WriteQueue(Database& database) : database_{database} {}

  // `sql` is a literal.
  void add(const char* sql, std::vector<Database::Value> values) {
    writes_.push_back({sql, std::move(values)});
  }
  std::size_t size() const { return writes_.size(); }

  // Keeps all of them, or none.
  Status flush() {
    if (writes_.empty()) return Ok{};
    const auto write_all = [this]() -> Status {
      for (const Write& write : writes_) QEEP_TRY(database_.run(write.sql, write.values));
      return Ok{};
    };
    QEEP_TRY(database_.transaction(write_all));
    writes_.clear();
    return Ok{};
  }

 private:
  struct Write {
    const char* sql;
    std::vector<Database::Value> values;
  };

  Database& database_;
  std::deque<Write> writes_;
};

}  // namespace qeep
