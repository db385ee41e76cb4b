#pragma once

#include "base/back_off.h"
#include "sources/source.h"
#include "sources/web/budget.h"
#include "sources/web/web_api.h"

namespace qeep {

struct WebSettings {
  std::string url;
  std::string key_file;  // Empty for a service without keys.
  std::int64_t requests_per_month = 0;
  TlsFiles tls;
  KeyHeader key_header = KeyHeader::kBoth;
  bool operator==(const WebSettings&) const = default;
};



// A web service, asked within a budget. Each reply is delivered whole.
class WebSource final : public Source {
 public:
  WebSource(WebSettings settings, std::unique_ptr<WebApi> api, HttpSend send, Database& database)
      : settings_{std::move(settings)},
        api_{std::move(api)},
        send_{std::move(send)},
        database_{database} {}

  Pulled pull(Demand demand, Moment now) override;
  SourceFacts facts() const override { return {.requests_left = requests_left_}; }

 private:
  Stall wait_for_budget(const Budget::Decision& decision, Moment now) const;
  Pulled ask_service(Budget& budget, const WebApi::Order& order, Moment now);
  Stall failed(std::string reason, Duration at_least, Moment now);

  WebSettings settings_;
  std::unique_ptr<WebApi> api_;
  HttpSend send_;
  Database& database_;
  BackOff back_off_{std::chrono::hours{1}};
  Instant retry_at_ = Instant::min();
  std::string last_failure_ = "the last request failed";
  std::optional<std::uint64_t> requests_left_;
};

}  // namespace qeep
