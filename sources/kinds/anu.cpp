// The kinds "anu" and "anu-legacy": ANU's service with a key, and its older one without.
#include "sources/web/web_kind.h"

namespace qeep {
namespace {

Result<SourceSettings> read_anu_settings(const TableReader& table) {
  // The budget is ANU's free allowance.
  WebSettings web{.urls = {"https://api.quantumnumbers.anu.edu.au"}, .requests_per_month = 100};
  web.key_file = QEEP_TRY(table.secret_path("key_file", "anu.key")).value_or("");
  if (web.key_file.empty()) {
    return bad_input("{}: this source needs key_file, or the systemd credential anu.key",
                     table.place());
  }
  return read_web_service(table, {web, [](const WebSettings&) { return make_anu_api(); }});
}

Result<SourceSettings> read_legacy_anu_settings(const TableReader& table) {
  // About one request an hour.
  const WebSettings web{.urls = {"https://qrng.anu.edu.au/API/jsonI.php"},
                        .requests_per_month = 720};
  return read_web_service(table, {web, [](const WebSettings&) { return make_legacy_anu_api(); }});
}

}  // namespace

SourceKind anu_kind() { return web_kind("anu", {"key_file"}, read_anu_settings); }
SourceKind legacy_anu_kind() { return web_kind("anu-legacy", {}, read_legacy_anu_settings); }

}  // namespace qeep
