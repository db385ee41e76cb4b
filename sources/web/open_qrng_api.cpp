// The QRNG Open API, which several vendors' appliances and services share.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "base/text.h"
#include "sources/web/web_api.h"

namespace qeep {
namespace {

using OpenJson = nlohmann::json;

constexpr std::uint64_t kLargestOrder = 2 * kMiB;

struct Capabilities {
  std::uint64_t min_size;
  std::uint64_t max_size;
  std::uint64_t min_count;
  std::uint64_t max_count;
};

Result<OpenJson> parse_open_reply(const HttpReply& reply) {
  if (reply.status != 200) {
    return unavailable("the service says \"{}\"", printable(reply.body.substr(0, 200)));
  }
  OpenJson json = OpenJson::parse(reply.body, nullptr, false);
  if (!json.is_object()) return unavailable("the reply is not a JSON object; check the url");
  return json;
}

// The specification leaves the nesting open, so a limit is looked for a few levels deep.
std::uint64_t find_limit(const OpenJson& root, const char* name, std::uint64_t otherwise) {
  std::vector<const OpenJson*> level{&root};
  for (int depth = 0; depth < 4; ++depth) {
    for (const OpenJson* node : std::exchange(level, {})) {
      const auto found = node->find(name);
      if (found != node->end() && found->is_number_unsigned()) return *found;
      for (const OpenJson& child : *node) {
        if (child.is_structured()) level.push_back(&child);
      }
    }
  }
  return otherwise;
}

Result<Capabilities> read_capabilities(const HttpReply& reply) {
  const OpenJson json = QEEP_TRY(parse_open_reply(reply));
  const Capabilities can{std::max<std::uint64_t>(find_limit(json, "min_block_size", 1), 1),
                         std::min(find_limit(json, "max_block_size", 0), kLargestOrder),
                         std::max<std::uint64_t>(find_limit(json, "min_block_count", 1), 1),
                         find_limit(json, "max_block_count", 0)};
  if (can.min_size > can.max_size || can.min_count > can.max_count ||
      can.min_count > kLargestOrder / can.min_size) {
    return unavailable("its capabilities give no usable max_block_size and max_block_count");
  }
  return can;
}

Result<SecretBytes> read_blocks(const HttpReply& reply, std::uint64_t size, std::uint64_t count) {
  OpenJson json = QEEP_TRY(parse_open_reply(reply));
  const OpenJson& blocks = json["entropy"];
  if (!blocks.is_array() || blocks.empty() || blocks.size() > count) {
    return unavailable("the reply's entropy is not a list of 1 to {} blocks", count);
  }
  SecretBytes bytes;
  for (const OpenJson& block : blocks) {
    const auto* text = block.get_ptr<const std::string*>();
    const Result<Bytes> decoded = from_base64(text ? *text : "");
    if (!decoded || decoded->size() != size) {
      return unavailable("a block of the reply is not {} bytes in base64", size);
    }
    bytes.append(*decoded);
  }
  return bytes;
}

class OpenQrngApi final : public WebApi {
 public:
  explicit OpenQrngApi(KeyHeader key_header) : key_header_{key_header} {}

  std::int64_t least_gap_seconds() const override { return 0; }

  // Providers bill by the byte, so this asks for no more than is wanted.
  Result<SecretBytes> fetch(const Order& order, const HttpSend& send) override {
    if (!can_) {
      const HttpReply described = QEEP_TRY(send(request(order, "capabilities")));
      can_ = QEEP_TRY(read_capabilities(described));
    }
    const Capabilities can = *std::exchange(can_, {});  // After a failure they are read again.
    const std::uint64_t wanted = std::min<std::uint64_t>(order.bytes, kLargestOrder);
    const std::uint64_t size = std::clamp(wanted / can.min_count, can.min_size, can.max_size);
    const std::uint64_t count =
        std::clamp((wanted + size - 1) / size, can.min_count, can.max_count);

    HttpRequest post = request(order, "entropy");
    post.headers.emplace_back("Content-Type: application/json");
    post.body = fmt::format(R"({{"block_size":{},"block_count":{}}})", size, count);
    const HttpReply reply = QEEP_TRY(send(post));
    SecretBytes bytes = QEEP_TRY(read_blocks(reply, size, count));
    can_ = can;
    return bytes;
  }

 private:
  HttpRequest request(const Order& order, std::string_view resource) const {
    std::string base = order.url.substr(0, order.url.find_last_not_of('/') + 1);
    if (!base.ends_with("/v1")) base += "/v1";
    HttpRequest request{fmt::format("{}/{}", base, resource), {"Accept: application/json"}};
    if (order.key.empty()) return request;
    if (key_header_ != KeyHeader::kApiKey) {
      request.headers.push_back("Authorization: Bearer " + order.key);
    }
    if (key_header_ != KeyHeader::kBearer) request.headers.push_back("X-API-KEY: " + order.key);
    return request;
  }

  KeyHeader key_header_;
  std::optional<Capabilities> can_;
};

}  // namespace

std::unique_ptr<WebApi> make_open_qrng_api(KeyHeader key_header) {
  return std::make_unique<OpenQrngApi>(key_header);
}

}  // namespace qeep
