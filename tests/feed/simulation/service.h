// A simulated web service. It keeps its own count of requests, and its own true time.
#pragma once

#include "sources/web/web_api.h"
#include "world.h"

namespace qeep::simulation {

class Service {
 public:
  static constexpr auto kLongestRetryAfter = 600s;

  explicit Service(World& world) : world_{world} {}

  std::string_view kind() const { return kind_; }
  std::int64_t budget() const { return budget_; }
  bool is_rationed() const { return budget_ == kTightBudget; }
  std::unique_ptr<WebApi> make_api() const {
    if (kind_ == "open-qrng") return make_open_qrng_api({});
    return kind_ == "anu" ? make_anu_api() : make_legacy_anu_api();
  }

  void disturb() {
    if (world_.one_in(5)) down_ = false;
    if (world_.one_in(40)) down_ = true;
  }
  void mend() { down_ = false; }

  // A daemon cannot remember a Retry-After that it could not write down.
  void on_lost_write() { retry_after_was_lost_ |= just_throttled_; }
  void on_step_end() { just_throttled_ = false; }
  void on_source_made() {
    if (retry_after_was_lost_) retry_at_ = {};
  }

  Result<HttpReply> answer(const HttpRequest& request) {
    if (world_.crashed) return unavailable("a dead daemon sends nothing");
    world_.require(world_.true_time() >= retry_at_, "rate: a request came before Retry-After");
    const bool for_samples =
        !request.url.ends_with("/capabilities") && !request.url.ends_with("/healthtest");
    if (for_samples) count_request();
    if (auto refusal = refuse()) return *std::move(refusal);
    if (!for_samples) {
      return HttpReply{
          200, fmt::format(R"({{"max_block_size":{},"max_block_count":{}}})", kItem, kItems)};
    }
    if (!last_body_.empty() && world_.strikes("web: replayed reply", 6)) {
      return HttpReply{200, last_body_};
    }
    last_body_ = body_of(world_.strikes("web: short reply", 3) ? 1 : kItems);
    return HttpReply{200, last_body_};
  }

 private:
  static constexpr std::int64_t kTightBudget = 5;
  static constexpr std::size_t kItem = 1536;
  static constexpr std::size_t kItems = 3;
  static constexpr std::array kKinds{"anu", "anu-legacy", "open-qrng"};

  void count_request() {
    // The daemon has no other calendar than its own clock's.
    const std::int64_t used = ++requests_[month_at(world_.now().unix_seconds)];
    world_.require(used <= budget_, "budget: a month had too many requests");
    if (used == budget_) world_.note("web: last request of a month's budget");

    const Duration gap = world_.true_time() - std::exchange(last_request_, world_.true_time());
    const auto least = kind_ == "anu-legacy" ? 60s : 1s;
    world_.require(kind_ == "open-qrng" || gap >= least,
                   "rate: two requests came too close together");
  }

  std::optional<Result<HttpReply>> refuse() {
    if (down_) {
      world_.note("web: outage");
      if (world_.one_in(2)) return unavailable("simulated: no route");
      return HttpReply{502, "<html>Bad Gateway</html>"};
    }
    if (world_.strikes("web: throttled", 8)) {
      const auto wait = 1 + static_cast<std::int64_t>(world_.below(kLongestRetryAfter.count()));
      retry_at_ = world_.true_time() + wait * 1s;
      just_throttled_ = true;
      retry_after_was_lost_ = false;
      return HttpReply{429, R"({"message":"Too Many Requests"})", wait};
    }
    if (world_.strikes("web: key refused", 25)) return HttpReply{403, R"({"message":"Forbidden"})"};
    if (world_.strikes("web: malformed reply", 10)) {
      const std::string whole = body_of(1);
      return HttpReply{200, whole.substr(0, world_.below(whole.size()))};
    }
    return std::nullopt;
  }

  std::string body_of(std::size_t items) {
    const bool open = kind_ == "open-qrng";
    std::string body = open ? R"({"entropy":[)" : R"({"success":true,"type":"hex16","data":[)";
    for (std::size_t i = 0; i < items; ++i) {
      const Bytes item = world_.fresh_samples(kItem);
      body += fmt::format(R"({}"{}")", i == 0 ? "" : ",", open ? to_base64(item) : to_hex(item));
    }
    return body + "]}";
  }

  World& world_;
  std::string_view kind_ = kKinds.at(world_.below(kKinds.size()));
  std::int64_t budget_ = world_.one_in(2) ? kTightBudget : 1'000'000;
  std::map<std::chrono::year_month, std::int64_t> requests_;
  Duration last_request_{};
  Duration retry_at_{};
  std::string last_body_;
  bool down_ = false;
  bool just_throttled_ = false;
  bool retry_after_was_lost_ = false;
};

}  // namespace qeep::simulation
