#include "sources/web/web_source.h"

#include <algorithm>

#include "base/files.h"
#include "base/fingerprint.h"
#include "base/text.h"

namespace qeep {
namespace {

// A budget belongs to the key, or else to the url, whatever the source is called.
std::string account_for(const std::string& url, const std::string& key) {
  return fingerprint(bytes_of(key.empty() ? url : key), 16);
}

// A service may quote the request in its refusal, and reasons are public.
std::string without_key(std::string text, const std::string& key) {
  constexpr std::string_view kMark = "[key]";
  for (auto at = text.find(key); !key.empty() && at != std::string::npos;
       at = text.find(key, at + kMark.size())) {
    text.replace(at, key.size(), kMark);
  }
  return text;
}

}  // namespace

Pulled WebSource::pull(Demand demand, Moment now) {
  if (now.steady < retry_at_) {
    return Stall{Stall::Kind::kUnreachable, last_failure_, retry_at_ - now.steady};
  }
  // Read each time, so that a new key needs no restart.
  const auto key = settings_.key_file.empty() ? std::string{} : read_api_key(settings_.key_file);
  if (!key) return Stall{Stall::Kind::kUnreachable, key.error().message};

  Budget budget{database_,
                account_for(settings_.url, *key),
                {settings_.requests_per_month, api_->least_gap_seconds()}};
  const auto decision = budget.ask(now, demand.urgency);
  if (!decision) return Stall{Stall::Kind::kUnreachable, decision.error().message};
  requests_left_ = decision->left;
  if (!decision->granted) return wait_for_budget(*decision, now);
  return ask_service(budget, {settings_.url, *key, demand.samples}, now);
}

Stall WebSource::wait_for_budget(const Budget::Decision& decision, Moment now) const {
  const std::string wait =
      fmt::format("{} {}",
                  decision.left == 0 ? "this month's requests are used up until"
                                     : "the budget allows the next request at",
                  format_time(decision.next));
  // The steady clock stands still during a suspend, so long waits are checked now and then.
  const Duration delay = std::min<Duration>(std::chrono::seconds{decision.next - now.unix_seconds},
                                            std::chrono::hours{1});
  if (decision.failing) return {Stall::Kind::kUnreachable, last_failure_ + "; " + wait, delay};
  return {Stall::Kind::kResting, wait, delay};
}

Pulled WebSource::ask_service(Budget& budget, const WebApi::Order& order, Moment now) {
  HttpReply last;  // Without its body.
  const auto send = [&](const HttpRequest& request) {
    Result<HttpReply> reply = send_(request);
    last = reply ? HttpReply{reply->status, "", reply->retry_after_seconds} : HttpReply{};
    if (reply && last.status != 200) reply->body = without_key(std::move(reply->body), order.key);
    return reply;
  };
  Result<SecretBytes> bytes = api_->fetch(order, send);
  if (bytes) {
    back_off_.reset();
    (void)budget.record_success();  // Without it the next request merely counts as a retry.
    return Delivery{.samples = *std::move(bytes), .ends_batch = true};
  }
  const std::string reason = fmt::format(
      "{}: {}{}", order.url, last.status == 0 ? "" : fmt::format("status {}: ", last.status),
      without_key(bytes.error().message, order.key));
  if (last.status == 401 || last.status == 403) {
    return Stall{Stall::Kind::kRefused, reason + "; check the key in key_file"};
  }
  const std::chrono::seconds asked{std::clamp<std::int64_t>(last.retry_after_seconds, 0, 86'400)};
  // For a restart or a reset. If it cannot be written, this object still waits.
  if (asked.count() > 0) (void)budget.record_retry_after(asked);
  return failed(reason, asked, now);
}

Stall WebSource::failed(std::string reason, Duration at_least, Moment now) {
  const Duration delay = std::max(back_off_.next(), at_least);
  last_failure_ = std::move(reason);
  retry_at_ = now.steady + delay;
  return {Stall::Kind::kUnreachable, last_failure_, delay};
}

}  // namespace qeep
