// The disk under a real state database. It fills up, and it crashes the daemon at a commit.
#pragma once

#include <sqlite3.h>

#include <set>

#include "feed/state_schema.h"
#include "world.h"

namespace qeep::simulation {

// One database for all seeds, since making one takes longer than running one.
class Store {
 public:
  Store() {
    sqlite3_auto_extension(reinterpret_cast<void (*)()>(note_handle));
    database_.emplace(scratch_.path(), state_schema());
    sqlite3_reset_auto_extension();
    handle_ = newest_handle;
    for (const char* sql : {"PRAGMA synchronous = OFF", "PRAGMA journal_mode = MEMORY",
                            "PRAGMA locking_mode = EXCLUSIVE"}) {
      test::must(database_->run(sql));
    }
    for (const auto& row : test::must(database_->run(
             "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'ledger_key'"))) {
      tables_.push_back(row.get<std::string>(0));
    }
    test::write_bytes(key_file(), bytes_of("simulated-key"));
  }

  Database& database() { return *database_; }
  sqlite3* handle() const { return handle_; }
  const std::vector<std::string>& tables() const { return tables_; }
  std::string key_file() const { return scratch_ / "key"; }

  void empty() {
    for (const auto& file : std::filesystem::directory_iterator{scratch_.path()}) {
      if (file.path().filename().native().starts_with("failed-")) std::filesystem::remove(file);
    }
    for (const std::string& table : tables_) {
      test::must(database_->run(("DELETE FROM " + table).c_str()));
    }
  }

 private:
  static int note_handle(sqlite3* handle, char** /*error*/, const sqlite3_api_routines* /*api*/) {
    newest_handle = handle;
    return SQLITE_OK;
  }
  static inline sqlite3* newest_handle = nullptr;

  test::Scratch scratch_;
  std::optional<Database> database_;
  sqlite3* handle_ = nullptr;
  std::vector<std::string> tables_;
};

// It learns the kinds of write from SQLite, so a new one becomes a crash point unasked.
class Disk {
 public:
  Disk(World& world, Store& store) : world_{world}, handle_{store.handle()} {
    store.empty();
    hook();
  }
  Disk(const Disk&) = delete;
  Disk& operator=(const Disk&) = delete;
  ~Disk() { unhook(); }

  // No fault befalls it.
  void run_aside(const char* sql) {
    unhook();
    EXPECT_EQ(sqlite3_exec(handle_, sql, nullptr, nullptr, nullptr), SQLITE_OK);
    hook();
  }

  void disturb() {
    if (world_.one_in(6)) full_ = false;
  }
  void mend() { full_ = false; }
  // Since the last call.
  bool lost_a_write() { return std::exchange(lost_, false); }

  // The ledger uses one statement to claim and to hand back.
  bool handing_back = false;

 private:
  void hook() {
    sqlite3_trace_v2(handle_, SQLITE_TRACE_STMT, on_statement, this);
    sqlite3_commit_hook(handle_, on_commit, this);
  }
  void unhook() {
    sqlite3_trace_v2(handle_, 0, nullptr, nullptr);
    sqlite3_commit_hook(handle_, nullptr, nullptr);
  }

  static int on_statement(unsigned /*event*/, void* disk, void* statement, void* text) {
    const std::string_view sql = static_cast<const char*>(text);
    if (sqlite3_stmt_readonly(static_cast<sqlite3_stmt*>(statement)) != 0) return 0;
    auto& self = *static_cast<Disk*>(disk);
    if (sql.starts_with("BEGIN")) return 0;
    const bool is_marks = sql.find(" capture ") != std::string_view::npos;
    self.writes_.emplace_back(sql) += self.handing_back && is_marks ? " -- handing back" : "";
    return 0;
  }
  // SQLite rolls back unless this returns 0.
  static int on_commit(void* disk) {
    auto& self = *static_cast<Disk*>(disk);
    const bool kept = self.writes_.empty() || self.commit();
    self.writes_.clear();
    self.lost_ |= !kept;
    return kept ? 0 : 1;
  }

  bool commit() {
    if (world_.crashed) return false;
    if (!full_) full_ = world_.strikes("disk: full", 40);
    if (full_) return false;
    // The rare kinds need higher odds.
    bool is_new = false;
    for (const std::string& sql : writes_) is_new |= seen_.insert(sql).second;
    world_.crashed = !world_.calm && world_.one_in(is_new ? 5 : 60);
    const bool before = world_.crashed && world_.one_in(2);
    for (const std::string& sql : writes_) {
      Crashes& crashes = world_.tally().writes[sql];
      if (world_.crashed) ++(before ? crashes.before_commit : crashes.after_commit);
    }
    return !before;
  }

  World& world_;
  sqlite3* handle_;
  std::vector<std::string> writes_;  // Of the open transaction.
  std::set<std::string> seen_;
  bool full_ = false;
  bool lost_ = false;
};

}  // namespace qeep::simulation
