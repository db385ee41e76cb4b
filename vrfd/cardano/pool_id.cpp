#include "vrfd/cardano/pool_id.h"

#include <array>
#include <optional>

#include "base/bytes.h"
#include "base/text.h"

namespace qeep {
namespace {

constexpr std::size_t kPoolIdSize = 28;
constexpr std::string_view kPoolPrefix = "pool";

// One step of BIP 173's checksum.
std::uint32_t bech32_step(std::uint32_t sum, std::uint32_t value) {
  constexpr std::array<std::uint32_t, 5> kGenerator{0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd,
                                                    0x2a1462b3};
  std::uint32_t next = (sum & 0x1ffffff) << 5 ^ value;
  for (std::size_t i = 0; i < kGenerator.size(); ++i) {
    if ((sum >> (25 + i) & 1) != 0) next ^= kGenerator[i];
  }
  return next;
}

// What follows "pool1": 45 characters of five bits each, and six of checksum.
std::optional<Bytes> from_bech32(std::string_view text) {
  constexpr std::string_view kCharacters = "qpzry9x8gf2tvdw0s3jn54khce6mua7l";
  if (text.size() != 51 || text.find_first_not_of(kCharacters) != std::string_view::npos) {
    return std::nullopt;
  }
  std::uint32_t sum = 1;
  for (const std::uint8_t c : bytes_of(kPoolPrefix)) sum = bech32_step(sum, c / 32U);
  sum = bech32_step(sum, 0);
  for (const std::uint8_t c : bytes_of(kPoolPrefix)) sum = bech32_step(sum, c % 32U);
  Bytes id;
  std::uint32_t held = 0;
  unsigned bits = 0;
  for (const char c : text) {
    const auto value = static_cast<std::uint32_t>(kCharacters.find(c));
    sum = bech32_step(sum, value);
    held = held << 5 | value;
    bits += 5;
    if (bits < 8) continue;
    bits -= 8;
    id.push_back(static_cast<std::uint8_t>(held >> bits));
  }
  if (sum != 1) return std::nullopt;
  id.resize(kPoolIdSize);
  return id;
}

}  // namespace

Result<std::string> parse_pool_id(std::string_view text) {
  const std::string lower = lower_case(text);
  const std::string shown = printable(text.substr(0, 64));
  if (lower.starts_with("pool1")) {
    if (const auto id = from_bech32(lower.substr(kPoolPrefix.size() + 1))) return to_hex(*id);
    return bad_input("'{}' has a wrong length or checksum; copy the pool's id again", shown);
  }
  Bytes id(kPoolIdSize);
  if (from_hex(lower.substr(lower.starts_with("0x") ? 2 : 0), id)) return to_hex(id);
  return bad_input("'{}' is not a pool's id; give 56 hex digits, or the form pool1...", shown);
}

}  // namespace qeep
