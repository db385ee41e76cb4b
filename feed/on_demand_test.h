#pragma once

#include <functional>
#include <vector>

#include "feed/status.h"

namespace qeep {

enum class TestVerdict : std::uint8_t { kPassed, kNotPassed };

// One run of the start-up test on demand (SP 800-90B section 4.3), and those who wait for it.
class OnDemandTest {
 public:
  using Done = std::function<void(TestVerdict verdict, const FeedStatus& status)>;

  explicit OnDemandTest(Instant start) : deadline_{start + kPatience} {}

  // A source that gives no samples for this long has not passed.
  static constexpr auto kPatience = std::chrono::seconds{10};

  void add(Done done) { waiting_.push_back(std::move(done)); }
  void record(TestVerdict verdict) { verdict_ = verdict; }

  Instant deadline() const { return deadline_; }
  bool is_over(Instant now) const { return verdict_ || now >= deadline_; }
  void answer(const FeedStatus& status) const {
    for (const Done& done : waiting_) done(verdict_.value_or(TestVerdict::kNotPassed), status);
  }

 private:
  Instant deadline_;
  std::optional<TestVerdict> verdict_;
  std::vector<Done> waiting_;
};

}  // namespace qeep
