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

}  // namespace

Result<Budget::Record> Budget::load(std::int64_t now) {
  const auto rows = QEEP_TRY(database_.run(
      "SELECT month, used, last, due, failing FROM budget WHERE account = ?", {account_}));
  const std::int64_t month = month_of(now);
  if (rows.empty()) return Record{month};
  const auto field = [&](std::size_t column) { return rows[0].get<std::int64_t>(column); };
  Record record{field(0), field(1), field(2), field(3), field(4) != 0};

  // A clock that steps back over a month's end earns no new budget. One that was far ahead must
  // not freeze the budget until it has caught up.
  if (month > record.month) record.used = 0;
  if (month != record.month - 1) record.month = month;
  if (record.last > now) {
    record.due -= record.last - now;
    record.last = now;
  }
  return record;
}

Result<Budget::Decision> Budget::decide(std::int64_t now, bool urgent) {
  Record record = QEEP_TRY(load(now));
  const std::int64_t month_end = start_of(record.month + 1);
  const std::int64_t turn = (month_end - start_of(record.month)) / rules_.requests_per_month;
  record.due = std::min(record.due, record.last + (kTurnsAhead + 1) * turn);  // Rules can change.

  Decision decision{.left = std::max<std::int64_t>(rules_.requests_per_month - record.used, 0),
                    .failing = record.failing};
  const std::int64_t ahead = urgent || record.failing ? kTurnsAhead * turn : 0;
  // One more second, since the times are rounded down.
  const std::int64_t gap = rules_.least_gap_seconds;
  const std::int64_t rate_allows = record.last + (gap > 0 ? gap + 1 : 0);
  decision.next = decision.left == 0 ? month_end : std::max(record.due - ahead, rate_allows);
  decision.granted = now >= decision.next;
  if (decision.granted) {
    record = {record.month, record.used + 1, now, std::max(record.due, now) + turn, true};
    --decision.left;
  }
  QEEP_TRY(database_.run("INSERT OR REPLACE INTO budget VALUES (?, ?, ?, ?, ?, ?)",
                         {account_, record.month, record.used, record.last, record.due,
                          std::int64_t{record.failing ? 1 : 0}}));
  return decision;
}

Result<Budget::Decision> Budget::ask(std::int64_t now, bool urgent) {
  Decision decision;
  const Status stored = database_.transaction([&]() -> Status {
    decision = QEEP_TRY(decide(now, urgent));
    return Ok{};
  });
  if (!stored) return stored.error();
  return decision;
}

Status Budget::record_success() {
  QEEP_TRY(database_.run("UPDATE budget SET failing = 0 WHERE account = ?", {account_}));
  return Ok{};
}

}  // namespace qeep
