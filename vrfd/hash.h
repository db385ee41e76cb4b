#pragma once

#include <sodium.h>

#include "vrfd/short_bytes.h"

namespace qeep {

using Digest = ShortBytes<64>;

class Hash {
 public:
  enum class Kind : std::uint8_t { kSha256, kSha512 };

  explicit Hash(Kind kind);
  Hash& add(ByteView bytes);
  Hash& add_byte(std::uint8_t byte) { return add({&byte, 1}); }
  Digest finish();  // Wipes the state.

 private:
  Kind kind_;
  union {
    crypto_hash_sha256_state sha256_;
    crypto_hash_sha512_state sha512_;
  };
};

// 48 bytes of expand_message_xmd (RFC 9380 section 5.3.1) for the message `salt` || `input`.
std::array<std::uint8_t, 48> expand_message(Hash::Kind kind, std::string_view domain, ByteView salt,
                                            ByteView input);

// Unkeyed BLAKE2b with a 32-byte digest, of `first` || `second`.
std::array<std::uint8_t, 32> blake2b(ByteView first, ByteView second = {});

}  // namespace qeep
