#pragma once

#include "vrfd/vrf.h"

namespace qeep {

enum class KeyUse : std::uint8_t { kProve, kSign, kEncapsulate };

// One row for each type of key. A key is its type and its seed; the rest follows from them.
struct KeyType {
  std::string_view name;
  std::size_t seed_size;
  std::optional<Suite> suite;  // For a VRF.
  Result<Bytes> (*derive_public_key)(const KeyType& type, ByteView seed);
  KeyUse use = KeyUse::kProve;
  // A VRF's sizes follow from its suite instead.
  std::size_t public_size = 0;
  std::size_t output_size = 0;   // Of a signature or a ciphertext.
  std::uint8_t nist_number = 0;  // The last arc of an ML-KEM or ML-DSA type's object identifier.

  bool is_lattice() const { return nist_number != 0; }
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
