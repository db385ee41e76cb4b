#pragma once

#include "vrfd/vrf.h"

namespace qeep {

// One row for each type of key. A key is its type and its seed; the rest follows from them.
struct KeyType {
  std::string_view name;
  std::size_t seed_size;
  std::optional<Suite> suite;  // For a VRF.
  Result<Bytes> (*derive_public_key)(const KeyType& type, ByteView seed);
};

// The first is the default.
std::span<const KeyType> key_types();
std::string key_type_names();  // "ell2, tai, ..."
Result<const KeyType*> find_key_type(std::string_view name);
const KeyType& key_type_of(Suite suite);
// The suite of the type with this name.
Result<Suite> find_suite(std::string_view name);

}  // namespace qeep
