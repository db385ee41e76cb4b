// What the gateway's callers send.
#include "base/json.h"
#include "gateway/pages/random_pages.h"
#include "gateway/request_reader.h"
#include "tests/fuzz/fuzz.h"

namespace qeep::fuzz {
namespace {

void check_wanted(const Result<gateway::Wanted>& wanted) {
  if (!accepted(wanted)) return;
  QEEP_CHECK(wanted->size >= 1 && wanted->size <= kMaxStreamRequest);
  if (wanted->size > 4 * kKiB) return;
  const gateway::Reply reply = wanted->make_reply(Bytes(wanted->size));
  QEEP_CHECK(reply.type != gateway::kJson || json::Value::parse(*reply.body));
}

// The requests that were accepted. Where one ends must not depend on how the network cut them.
Texts requests_in(const std::vector<Bytes>& pieces) {
  gateway::RequestReader reader;
  Texts seen;
  for (const Bytes& piece : pieces) {
    reader.add(text_of(piece));
    for (auto next = reader.next(); next.index() != 0; next = reader.next()) {
      if (const auto* reply = std::get_if<gateway::Reply>(&next)) {
        QEEP_CHECK(reply->closes && reply->status >= 400 && json::Value::parse(*reply->body));
        return seen;
      }
      const auto& request = std::get<gateway::Request>(next);
      QEEP_CHECK(request.body.size() <= gateway::RequestReader::kLongestBody);
      check_wanted(gateway::read_entropy_request(request.body));
      check_wanted(gateway::read_pollen_request(request.body));
      seen.push_back(request.method + request.path + request.key + request.body);
    }
  }
  return seen;
}

void check_http(Input input) {
  const std::uint8_t cuts = input.byte();
  QEEP_CHECK(requests_in(pieces_of(input.rest(), cuts)) ==
             requests_in({copy_of(bytes_of(input.rest()))}));
}

Texts http_seeds() {
  return {options({1}) +
              "POST /v1/entropy HTTP/1.1\r\nAuthorization: Bearer k\r\nContent-Length: 61\r\n\r\n"
              R"({"block_size":32,"block_count":2,"entropy_type":"mixed"}     )"
              "GET http://a/b?c HTTP/1.0\r\nAuthorization: Basic dTpw\r\n\r\n",
          options({2}) +
              "POST / HTTP/1.1\r\nX-API-KEY: k\r\nTransfer-Encoding: chunked\r\n\r\n"
              "f;a=b\r\nchallenge=a%20+\r\n0\r\nA: b\r\n\r\n"};
}

const Parser kHttp{"http", check_http, http_seeds,
                   "Connection: close Upgrade: full-entropy 18446744073709551615 65536 % &"};

}  // namespace
}  // namespace qeep::fuzz
