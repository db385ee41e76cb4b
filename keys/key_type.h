// The types of key, and the families that do their work. A key is its type and its seed; the rest
// follows from them. Nothing here has state, so any thread may call anything.
#pragma once

#include "base/secret_bytes.h"
#include "vrfd/vrf.h"

namespace qeep {

enum class KeyUse : std::uint8_t { kProve, kSign, kEncapsulate };
enum class KeyHalf : std::uint8_t { kPublic, kSecret };

struct Encapsulation {
  Bytes ciphertext;
  SecretBytes shared_secret;
};

struct KeyType;

// One row for each family of types. What does not suit its use is null; key_use.h checks that, and
// the sizes.
struct KeyFamily {
  KeyUse use;
  // What PEM calls the keys of all of its types. Empty where each type has its own identifier.
  std::string_view shared_algorithm;
  // For a family that the loaded OpenSSL may lack.
  Status (*check_available)(const KeyType&) = nullptr;
  Result<Bytes> (*public_key)(const KeyType&, ByteView seed) = nullptr;
  // PKCS#8 or, with an empty seed, SubjectPublicKeyInfo.
  SecretBytes (*format_pem)(const KeyType&, ByteView seed, ByteView public_key) = nullptr;
  Result<Bytes> (*sign)(const KeyType&, ByteView seed, ByteView input) = nullptr;
  Result<bool> (*verify)(const KeyType&, ByteView key, ByteView input,
                         ByteView signature) = nullptr;
  Result<Encapsulation> (*encapsulate)(const KeyType&, ByteView public_key) = nullptr;
  Result<SecretBytes> (*decapsulate)(const KeyType&, ByteView seed, ByteView ciphertext) = nullptr;
};

// One row for each type.
struct KeyType {
  std::string_view name;
  const KeyFamily* family;
  std::size_t seed_size;
  std::size_t public_size;
  std::size_t output_size;       // Of a proof, a signature or a ciphertext.
  std::optional<Suite> suite;    // For a VRF.
  std::uint8_t nist_number = 0;  // The last arc of its object identifier, if NIST gave it one.

  KeyUse use() const { return family->use; }
  // Says what is missing and how to get it.
  Status check_available() const {
    return family->check_available ? family->check_available(*this) : Ok{};
  }
  Result<Bytes> public_key(ByteView seed) const { return family->public_key(*this, seed); }
  // A PEM file does not tell apart the types that have the same one.
  std::string_view pem_algorithm() const {
    return family->shared_algorithm.empty() ? name : family->shared_algorithm;
  }
};

// The first is the default.
std::span<const KeyType> key_types();
std::string key_type_names(KeyUse use = KeyUse::kProve);  // "ell2, tai, ..."
std::string all_key_type_names();
Result<const KeyType*> find_key_type(std::string_view name);
Result<const KeyType*> find_key_type(std::string_view name, KeyUse use);
Status check_use(const KeyType& type, KeyUse use);
const KeyType& key_type_of(Suite suite);
// The suite of the type with this name.
Result<Suite> find_suite(std::string_view name);

}  // namespace qeep
