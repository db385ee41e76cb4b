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
};

// The content tells the format. With a null `type`, a vrf.skey is cardano, a P-256 key is
// p256-tai, an ML-KEM or ML-DSA key is what its PEM says, and any other is of the default type. A
// public half must match the seed.
Result<SeedOfType> parse_secret_key(ByteView content, const KeyType* type);
Result<SeedOfType> read_secret_key(const std::string& path, const KeyType* type);
// For signatures and encapsulation, where the default type is no help: neither hex nor Ed25519's
// PEM tells such a key from a VRF's, so with a null `type` these are refused.
Result<SeedOfType> read_secret_key(const std::string& path, const KeyType* type, KeyUse use);
Result<Bytes> parse_public_key(ByteView content);
Result<Bytes> read_public_key(const std::string& path);

// Hex as editors and other programs save it.
Result<SecretBytes> parse_hex_file(ByteView content);

Result<SecretBytes> format_secret_key(const KeyType& type, ByteView seed, KeyFormat format);
Result<SecretBytes> format_public_key(const KeyType& type, ByteView public_key, KeyFormat format);

}  // namespace qeep
