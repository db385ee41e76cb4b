#include "sources/web/budget.h"

#include <algorithm>
#include <chrono>

namespace qeep {
namespace {

std::int64_t month_of(std::int64_t unix_seconds) {
  using namespace std::chrono;
  const year_month_day date{floor<days>(sys_seconds{seconds{unix_seconds}})};
  return std::int64_t{int{date.year()}} * 12 + unsigned{date.month()} - 1;
}

std::int64_t start_of(std::int64_t index) {
  using namespace std::chrono;
  const sys_days first{year{static_cast<int>(index / 12)} / static_cast<int>(index % 12 + 1) / 1};
  return sys_seconds{first}.time_since_epoch().count();
}

// The least time that can have passed. The steady clock starts again when the machine does.
Duration time_since(Instant then, Instant now) {
  return now >= then ? now - then : now.time_since_epoch();
}

}  // namespace

std::vector<Upgrade> Budget::tables() {
  constexpr const char* kFirst = R"(
CREATE TABLE budget (
  account TEXT PRIMARY KEY, month INTEGER NOT NULL, used INTEGER NOT NULL,
  last INTEGER NOT NULL, due INTEGER NOT NULL, failing INTEGER NOT NULL) STRICT;
)";
  constexpr const char* kSecond = R"(
ALTER TABLE budget ADD COLUMN quiet INTEGER NOT NULL DEFAULT 0;
ALTER TABLE budget ADD COLUMN quiet_from INTEGER NOT NULL DEFAULT 0;
CREATE TABLE other_month (
  account TEXT NOT NULL, month INTEGER NOT NULL, used INTEGER NOT NULL,
  PRIMARY KEY (account, month)) STRICT;
)";
  return {{1, kFirst}, {2, kSecond}};
}

Result<Budget::Record> Budget::load(Moment now) {
  const auto rows = QEEP_TRY(database_.run(
      "SELECT month, used, last, due, failing, quiet, quiet_from FROM budget WHERE account = ?",
      {account_}));
  const std::int64_t month = month_of(now.unix_seconds);
  if (rows.empty()) return Record{month};
  const auto field = [&](std::size_t column) { return rows[0].get<std::int64_t>(column); };
  Record record{field(0), field(1), field(2), field(3), field(4) != 0, Duration{field(5)}};

  record.quiet -= std::min(record.quiet, time_since(Instant{Duration{field(6)}}, now.steady));
  if (month != record.month) QEEP_TRY(change_month(record, month));
  // A clock that was far ahead must not freeze the budget until it has caught up.
  if (record.last > now.unix_seconds) {
    record.due -= record.last - now.unix_seconds;
    record.last = now.unix_seconds;
  }
  return record;
}

// A month that comes again has its count back, and a step back earns no new budget.
Status Budget::change_month(Record& record, std::int64_t month) {
  QEEP_TRY(database_.run("INSERT OR REPLACE INTO other_month VALUES (?, ?, ?)",
                         {account_, record.month, record.used}));
  const auto rows = QEEP_TRY(database_.run(
      "SELECT used FROM other_month WHERE account = ? AND month = ?", {account_, month}));
  const std::int64_t used = rows.empty() ? 0 : rows[0].get<std::int64_t>(0);
  record.used = month > record.month ? used : std::max(used, record.used);
  record.month = month;
  return Ok{};
}

Result<Budget::Decision> Budget::decide(Moment now, Urgency urgency) {
  Record record = QEEP_TRY(load(now));
  const std::int64_t month_end = start_of(record.month + 1);
  const std::int64_t turn = (month_end - start_of(record.month)) / rules_.requests_per_month;
  record.due = std::min(record.due, record.last + (kTurnsAhead + 1) * turn);  // Rules can change.

  Decision decision{.left = std::max<std::int64_t>(rules_.requests_per_month - record.used, 0),
                    .failing = record.failing};
  const std::int64_t ahead = urgency == Urgency::kUrgent || record.failing ? kTurnsAhead * turn : 0;
  const std::int64_t seconds = now.unix_seconds;
  const std::int64_t rate_allows =
      seconds + std::chrono::ceil<std::chrono::seconds>(record.quiet).count();
  decision.next = decision.left == 0 ? month_end : std::max(record.due - ahead, rate_allows);
  decision.granted = seconds >= decision.next;
  if (decision.granted) {
    // One more second, since requests take uneven times to arrive.
    const std::int64_t gap = rules_.least_gap_seconds;
    ++record.used;
    record.last = seconds;
    record.due = std::max(record.due, seconds) + turn;
    record.failing = true;
    record.quiet = std::chrono::seconds{gap > 0 ? gap + 1 : 0};
    --decision.left;
  }
  QEEP_TRY(database_.run("INSERT OR REPLACE INTO budget VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                         {account_, record.month, record.used, record.last, record.due,
                          std::int64_t{record.failing ? 1 : 0}, record.quiet.count(),
                          now.steady.time_since_epoch().count()}));
  return decision;
}

Result<Budget::Decision> Budget::ask(Moment now, Urgency urgency) {
  Decision decision;
  const Status stored = database_.transaction([&]() -> Status {
    decision = QEEP_TRY(decide(now, urgency));
    return Ok{};
  });
  if (!stored) return stored.error();
  return decision;
}

Status Budget::record_success() {
  QEEP_TRY(database_.run("UPDATE budget SET failing = 0 WHERE account = ?", {account_}));
  return Ok{};
}

Status Budget::record_retry_after(Duration wait) {
  QEEP_TRY(database_.run("UPDATE budget SET quiet = max(quiet, ?) WHERE account = ?",
                         {wait.count(), account_}));
  return Ok{};
}

}  // namespace qeep
