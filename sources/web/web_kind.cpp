#include "sources/web/web_kind.h"

namespace qeep {

std::unique_ptr<Source> WebService::open(const SourceContext& context) const {
  return std::make_unique<WebSource>(web, make_api(web), make_http_client(web.tls, context.stop),
                                     context.database);
}

Result<SourceSettings> read_web_service(const TableReader& table, WebService service) {
  WebSettings& web = service.web;
  web.url = QEEP_TRY(table.text("url")).value_or(web.url);
  QEEP_TRY(check_url(web.url).at(table.place("url")));
  web.tls.ca = QEEP_TRY(table.path("ca_file")).value_or("");
  web.requests_per_month =
      QEEP_TRY(table.integer("requests_per_month", 1, INT32_MAX)).value_or(web.requests_per_month);
  return SourceSettings::of(service);
}

SourceKind web_kind(std::string_view name, std::vector<std::string_view> own_keys,
                    decltype(SourceKind::read) read) {
  own_keys.insert(own_keys.begin(), {"url", "ca_file", "requests_per_month"});
  // A web service's operator sees every byte.
  return {.name = name, .keys = std::move(own_keys), .read = read, .credited_by_default = false};
}

}  // namespace qeep
