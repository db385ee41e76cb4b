#include "sources/web/health_test.h"

#include <algorithm>

#include "base/json.h"
#include "base/text.h"

namespace qeep {
namespace {

// The specification leaves the words to the vendor.
HealthVerdict verdict_of(const json::Value& result) {
  if (bool passed = false; result.get(passed)) {
    return passed ? HealthVerdict::kPassed : HealthVerdict::kFailed;
  }
  std::string word;
  result.get(word);
  word = lower_case(word);
  for (const char* start : {"pass", "ok", "success", "healthy", "good", "true"}) {
    if (word.starts_with(start)) return HealthVerdict::kPassed;
  }
  for (const char* part : {"fail", "err", "alarm", "fault", "unhealthy", "bad", "false", "nok",
                           "not ok", "not pass", "degraded"}) {
    if (word.find(part) != std::string::npos) return HealthVerdict::kFailed;
  }
  return HealthVerdict::kNotTold;
}

}  // namespace

HealthWord read_health_test(const HttpReply& reply) {
  const auto body = json::Value::parse(reply.body);
  const auto tests = body ? body->member("test_result").items() : std::nullopt;
  bool has_passed = false;
  for (const json::Value& test : tests.value_or(std::vector<json::Value>{})) {
    const HealthVerdict verdict = verdict_of(test.member("test_result"));
    has_passed = has_passed || verdict == HealthVerdict::kPassed;
    if (verdict != HealthVerdict::kFailed) continue;
    std::string name = "unnamed";
    test.member("test_type").get(name);
    return {verdict, printable(name.substr(0, 64))};
  }
  // A key may be good for entropy alone, so a 401 or a 403 is only a page that is not there.
  if (reply.status == 429 || (reply.status >= 500 && reply.status != 501)) {
    return {HealthVerdict::kUnavailable};
  }
  return {has_passed ? HealthVerdict::kPassed : HealthVerdict::kNotTold};
}

}  // namespace qeep
