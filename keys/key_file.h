// Keys in the files that people and other programs keep them in.
#pragma once

#include <string>

#include "base/secret_bytes.h"
#include "keys/key_type.h"

namespace qeep {

enum class KeyFormat : std::uint8_t {
  kHex,      // The seed or the public key. A seed may be followed by its public key.
  kPem,      // PKCS#8 or SubjectPublicKeyInfo, of an Ed25519, P-256, ML-KEM or ML-DSA key.
  kCardano,  // vrf.skey or vrf.vkey.
};

struct SeedOfType {
  const KeyType* type;
  SecretBytes seed;
  bool guessed = false;  // Neither the caller nor the file gave the type.
};

// The content tells the format. A file that tells its type is of no other. For any other file with
// a null `type`, the guess is p256-tai for a P-256 key and otherwise the default type. A public
// half must match the seed.
Result<SeedOfType> parse_secret_key(ByteView content, const KeyType* type);
Result<SeedOfType> read_secret_key(const std::string& path, const KeyType* type);
// For signatures and encapsulation, where the default type is no help: a key whose type would be
// a guess is refused.
Result<SeedOfType> read_secret_key(const std::string& path, const KeyType* type, KeyUse use);
Result<Bytes> parse_public_key(ByteView content);
Result<Bytes> read_public_key(const std::string& path);

// Hex as editors and other programs save it.
Result<SecretBytes> parse_hex_file(ByteView content);

Result<SecretBytes> format_secret_key(const KeyType& type, ByteView seed, KeyFormat format);
Result<SecretBytes> format_public_key(const KeyType& type, ByteView public_key, KeyFormat format);

}  // namespace qeep
