// The PEM side of key_file.h.
#pragma once

#include "keys/key_type.h"

namespace qeep {

struct PemKey {
  const KeyType* type;  // The first with the file's algorithm.
  SecretBytes seed;     // Empty for a public key.
  Bytes public_key;     // It may be empty beside a seed.
};

Result<PemKey> parse_pem(std::string_view text, KeyHalf half);

// See KeyFamily::format_pem.
SecretBytes format_ed25519_pem(const KeyType& type, ByteView seed, ByteView public_key);
SecretBytes format_p256_pem(const KeyType& type, ByteView seed, ByteView public_key);

}  // namespace qeep
