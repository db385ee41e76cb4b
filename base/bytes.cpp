#include "base/bytes.h"

#include <sodium.h>

namespace qeep {

std::string to_hex(ByteView bytes) {
  std::string hex(2 * bytes.size(), '\0');
  sodium_bin2hex(hex.data(), hex.size() + 1, bytes.data(), bytes.size());
  return hex;
}

Status from_hex(std::string_view hex, MutableBytes out) {
  if (hex.size() != 2 * out.size()) {
    return bad_input("expected {} hex digits but found {} characters", 2 * out.size(), hex.size());
  }
  if (hex.empty()) return Ok{};
  const char* end = nullptr;
  const int failed =
      sodium_hex2bin(out.data(), out.size(), hex.data(), hex.size(), nullptr, nullptr, &end);
  if (failed == 0 && end == hex.data() + hex.size()) return Ok{};
  return bad_input("character {} is not a hex digit; use only 0-9 and a-f",
                   hex.find_first_not_of("0123456789abcdefABCDEF") + 1);
}

Result<Bytes> from_hex(std::string_view hex) {
  if (hex.size() % 2 != 0) {
    return bad_input("hex needs two digits a byte, but this has {} characters", hex.size());
  }
  Bytes bytes(hex.size() / 2);
  QEEP_TRY(from_hex(hex, bytes));
  return bytes;
}

std::string to_base64(ByteView bytes) {
  constexpr int kVariant = sodium_base64_VARIANT_ORIGINAL;
  std::string text(sodium_base64_encoded_len(bytes.size(), kVariant) - 1, '\0');
  sodium_bin2base64(text.data(), text.size() + 1, bytes.data(), bytes.size(), kVariant);
  return text;
}

Result<Bytes> from_base64(std::string_view text) {
  if (text.empty()) return Bytes{};
  Bytes bytes(text.size());
  std::size_t size = 0;
  // libsodium skips a NUL as if it were a space, and 1.0.18 reads any byte past ASCII as a '/'.
  unsigned strays = 0;
  for (const unsigned c : bytes_of(text)) strays |= (c | (c - 1)) & 0x80;
  if (strays != 0 ||
      sodium_base642bin(bytes.data(), bytes.size(), text.data(), text.size(), " \t\r\n", &size,
                        nullptr, sodium_base64_VARIANT_ORIGINAL) != 0) {
    return bad_input("not base64; use A-Z, a-z, 0-9, + and /, padded with =");
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace qeep
