// The PEM side of key_file.h.
#pragma once

#include "base/secret_bytes.h"
#include "vrfd/key_type.h"

namespace qeep {

struct PemKey {
  bool p256 = false;  // Else Ed25519.
  SecretBytes seed;   // Empty for a public key.
  Bytes public_key;
  const KeyType* lattice = nullptr;  // If it is neither, but ML-KEM or ML-DSA.
};

Result<PemKey> parse_pem(std::string_view text, bool secret);
SecretBytes format_pem(const PemKey& key);

}  // namespace qeep
