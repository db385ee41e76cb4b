#include "gateway/pages/random_pages.h"

#include <sodium.h>

#include "base/json.h"
#include "base/text.h"
#include "gateway/base64.h"

namespace qeep::gateway {
namespace {

Result<std::size_t> read_amount(const json::Value& body, std::string_view name, std::size_t most) {
  std::uint64_t amount = 0;
  if (body.member(name).get(amount) && amount >= 1 && amount <= most) return amount;
  return bad_input("{} must be a whole number from 1 to {}", name, most);
}

Result<Grade> read_grade(const json::Value& type) {
  std::string name;
  if (type.is_null() || (type.get(name) && name == kEntropyTypes[0])) return Grade::kMixed;
  if (name == kEntropyTypes[1]) return Grade::kFullEntropy;
  return bad_input(R"(entropy_type must be "mixed" or "full-entropy")");
}

Reply blocks_reply(ByteView bytes, std::size_t block_size) {
  std::string text = R"({"entropy":[)";
  text.reserve(16 + bytes.size() / block_size * (block_size / 3 * 4 + 7));
  for (; !bytes.empty(); bytes = bytes.subspan(block_size)) {
    text += '"';
    append_base64(text, bytes.first(block_size));
    text += "\",";
  }
  text.back() = ']';
  text += "}\n";
  return reply_of(kJson, std::move(text));
}

std::string sha512_hex(std::string_view text) {
  Secret<crypto_hash_sha512_BYTES> digest;
  crypto_hash_sha512(digest.expose().data(), bytes_of(text).data(), text.size());
  return to_hex(digest.expose());
}

}  // namespace

Result<Wanted> read_entropy_request(std::string_view body) {
  constexpr auto kKnown =
      std::to_array<std::string_view>({"block_size", "block_count", "entropy_type"});
  const std::optional<json::Value> asked = json::Value::parse(body);
  if (!asked || !asked->is_object()) {
    return bad_input(R"(the body must be a JSON object, such as {{"block_size": 32}})");
  }
  // A misspelt entropy_type must not pass for a request for the lower grade.
  for (const std::string& name : asked->member_names()) {
    if (std::ranges::count(kKnown, name) > 0) continue;
    return bad_input("unknown parameter '{}'; did you mean '{}'?", printable(name),
                     nearest(name, kKnown));
  }
  const std::size_t size = QEEP_TRY(read_amount(*asked, "block_size", kLargestBlock));
  std::size_t count = 1;
  if (!asked->member("block_count").is_null()) {
    count = QEEP_TRY(read_amount(*asked, "block_count", kMostBlocks));
  }
  const Grade grade = QEEP_TRY(read_grade(asked->member("entropy_type")));
  return Wanted{grade, size * count, [size](ByteView bytes) { return blocks_reply(bytes, size); }};
}

Result<Wanted> read_pollen_request(std::string_view body) {
  std::string challenge = form_value(body, "challenge").value_or("");
  if (challenge.empty()) return bad_input("post a form with a challenge, as pollinate does");
  return Wanted{Grade::kMixed, 64, [challenge = std::move(challenge)](ByteView bytes) {
                  const std::string seed = sha512_hex(challenge + std::string{text_of(bytes)});
                  return reply_of(kPlainText, sha512_hex(challenge) + '\n' + seed + '\n');
                }};
}

}  // namespace qeep::gateway
