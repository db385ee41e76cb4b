// What the web services answer. Nothing is sent: the replies are handed to the APIs.
#include <nlohmann/json.hpp>

#include "sources/web/web_api.h"
#include "tests/fuzz/fuzz.h"

namespace qeep::fuzz {
namespace {

// The bytes that a reply of ANU's holds, by the plainest reading.
Bytes anu_bytes(const nlohmann::json& reply) {
  Bytes bytes;
  for (const auto& item : reply.at("data")) {
    if (item.is_string()) {
      const Bytes block = *from_hex(item.get<std::string>());
      bytes.insert(bytes.end(), block.begin(), block.end());
      continue;
    }
    const auto value = item.get<std::uint64_t>();
    const bool wide = reply.at("type") == "uint16";
    QEEP_CHECK(value < (wide ? 65'536U : 256U));
    if (wide) bytes.push_back(static_cast<std::uint8_t>(value >> 8));
    bytes.push_back(static_cast<std::uint8_t>(value));
  }
  return bytes;
}

void check_anu(Input input) {
  const auto api = input.byte() % 2 == 0 ? make_anu_api() : make_legacy_anu_api();
  const HttpReply reply{200 + input.byte(), std::string{input.rest()}};
  const auto bytes = api->fetch({}, [&](const HttpRequest&) -> Result<HttpReply> { return reply; });
  if (!accepted(bytes)) return;
  const auto json = nlohmann::json::parse(reply.body);
  QEEP_CHECK(reply.status == 200 && json.at("success") == true && !bytes->empty());
  QEEP_CHECK(std::ranges::equal(*bytes, anu_bytes(json)));
}

Texts anu_seeds() {
  return {options({0, 0}) + R"({"success":true,"type":"hex16","data":["0a1b2c3d","FFEE0011"]})",
          options({1, 0}) + R"({"type":"uint8","length":2,"data":[7,255],"success":true})",
          options({0, 203}) + R"({"success":false,"message":"Forbidden"})",
          options({1, 0}) + "One request per minute.\r\n"};
}

// A line is a reply: the capabilities, the health test, and the entropy.
void check_open_qrng(Input input) {
  const WebApi::Order order{.bytes = std::size_t{1} << input.byte() % 24};
  const long status = 200 + input.byte();
  std::uint64_t size = 0;
  std::uint64_t count = 0;
  const auto send = [&](const HttpRequest& request) -> Result<HttpReply> {
    if (request.body) {
      const auto asked = nlohmann::json::parse(*request.body);
      size = asked.at("block_size");
      count = asked.at("block_count");
      // Providers bill by the byte, and no capabilities may run up the bill.
      QEEP_CHECK(size > 0 && count > 0 && count <= 4 * kMiB / size);
    }
    return HttpReply{status, std::string{input.until('\n')}};
  };
  const auto bytes = make_open_qrng_api({})->fetch(order, send);
  if (!accepted(bytes)) return;
  QEEP_CHECK(status == 200 && !bytes->empty());
  QEEP_CHECK(bytes->size() % size == 0 && bytes->size() / size <= count);
}

Texts open_qrng_seeds() {
  return {options({3, 0}) + R"({"entropy":{"min_block_size":1,"max_block_size":4,)"
                            R"("min_block_count":1,"max_block_count":9}})"
                            "\n"
                            R"({"test_result":[{"test_type":"nist_90b","test_result":"Passed"}]})"
                            "\n"
                            R"({"entropy":["3q2+7w==","AAECAw=="]})"};
}

const Parser kAnu{"replies", check_anu, anu_seeds,
                  R"("uint16" "string" "hex8" null true -1 1e400 \u0000 \ud800 [] {})", 3000};
const Parser kOpenQrng{"replies", check_open_qrng, open_qrng_seeds, "18446744073709551615 2097152",
                       3000};

}  // namespace
}  // namespace qeep::fuzz
