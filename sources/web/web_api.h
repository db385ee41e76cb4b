#pragma once

#include <memory>

#include "base/secret_bytes.h"
#include "sources/web/http.h"

namespace qeep {

// What one kind of service is asked, and how it answers.
class WebApi {
 public:
  WebApi() = default;
  WebApi(const WebApi&) = delete;
  WebApi& operator=(const WebApi&) = delete;
  virtual ~WebApi() = default;

  virtual std::int64_t least_gap_seconds() const = 0;
  // `key` is empty where the source has none.
  virtual HttpRequest request(const std::string& url, const std::string& key) const = 0;
  // Called for every reply, whatever its status.
  virtual Result<SecretBytes> read(const HttpReply& reply) = 0;
};

std::unique_ptr<WebApi> make_anu_api();
std::unique_ptr<WebApi> make_legacy_anu_api();

}  // namespace qeep
