// The PEM side of key_file.h.
#pragma once

#include "keys/key_type.h"

namespace qeep {

struct PemKey {
  const KeyType* type;   // The one that the file names, or else the first with its algorithm.
  SecretBytes seed;      // Empty for a public key.
  Bytes public_key;      // It may be empty beside a seed.
  bool guessed = false;  // The algorithm has several types, and the file names none.
};

Result<PemKey> parse_pem(std::string_view text, KeyHalf half);

// For before a secret's block, where RFC 7468 allows any text. Empty if the algorithm tells the
// type.
std::string pem_type_line(const KeyType& type);

// See KeyFamily::format_pem.
SecretBytes format_ed25519_pem(const KeyType& type, ByteView seed, ByteView public_key);
SecretBytes format_p256_pem(const KeyType& type, ByteView seed, ByteView public_key);

}  // namespace qeep
