#pragma once

#include <cstdint>
#include <string>

#include "base/database.h"
#include "base/time.h"
#include "sources/source.h"

namespace qeep {

struct BudgetRules {
  std::int64_t requests_per_month = 0;
  std::int64_t least_gap_seconds = 1;  // The service's own rate limit.
};

// An account's requests in a calendar month (UTC), kept on disk and spread evenly over the month.
//
// The calendar can jump, so each month that it has shown keeps its own count, and the service's
// rate and Retry-After are timed on the steady clock, which outlasts the daemon.
class Budget {
 public:
  // A retry or an urgent request may run this many turns ahead, so that a mistake in the set-up
  // does not cost hours. Later requests make up for it.
  static constexpr std::int64_t kTurnsAhead = 3;

  struct Decision {
    bool granted = false;
    std::int64_t next = 0;  // When to ask again, if not.
    std::int64_t left = 0;
    bool failing = false;  // The last request did not bring samples.
  };

  static std::vector<Upgrade> tables();

  Budget(Database& database, std::string account, BudgetRules rules)
      : database_{database}, account_{std::move(account)}, rules_{rules} {}

  // A granted request is charged, and counts as failing, before this returns.
  Result<Decision> ask(Moment now, Urgency urgency);
  Status record_success();
  // No request is granted for `wait` after the last.
  Status record_retry_after(Duration wait);

 private:
  struct Record {
    std::int64_t month = 0;  // Since January of year 0.
    std::int64_t used = 0;
    std::int64_t last = 0;
    std::int64_t due = 0;  // The next request's turn.
    bool failing = false;
    Duration quiet{};  // How much longer the service is to be left alone.
  };

  Result<Record> load(Moment now);
  Status change_month(Record& record, std::int64_t month);
  Result<Decision> decide(Moment now, Urgency urgency);

  Database& database_;
  std::string account_;
  BudgetRules rules_;
};

}  // namespace qeep
