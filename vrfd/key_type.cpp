#include "vrfd/key_type.h"

#include "base/text.h"
#include "vrfd/lattice.h"

namespace qeep {
namespace {

Result<Bytes> vrf_public_key(const KeyType& type, ByteView seed) {
  const VrfKey key = QEEP_TRY(Vrf::best().make_key(*type.suite, seed));
  return Bytes{key.public_key().begin(), key.public_key().end()};
}

constexpr std::array kKeyTypes{
    KeyType{"ell2", kVrfSeedSize, Suite::kEll2, vrf_public_key},
    KeyType{"tai", kVrfSeedSize, Suite::kTai, vrf_public_key},
    KeyType{"p256-tai", kVrfSeedSize, Suite::kP256Tai, vrf_public_key},
    KeyType{"p256-sswu", kVrfSeedSize, Suite::kP256Sswu, vrf_public_key},
    KeyType{"cardano", kVrfSeedSize, Suite::kCardano, vrf_public_key},
    KeyType{"algorand", kVrfSeedSize, Suite::kAlgorand, vrf_public_key},
    KeyType{"ed25519", 32, {}, ed25519_public_key, KeyUse::kSign, 32, 64},
    // The sizes are those of FIPS 203 table 3 and FIPS 204 table 2.
    KeyType{"ml-kem-512", 64, {}, lattice::public_key, KeyUse::kEncapsulate, 800, 768, 1},
    KeyType{"ml-kem-768", 64, {}, lattice::public_key, KeyUse::kEncapsulate, 1184, 1088, 2},
    KeyType{"ml-kem-1024", 64, {}, lattice::public_key, KeyUse::kEncapsulate, 1568, 1568, 3},
    KeyType{"ml-dsa-44", 32, {}, lattice::public_key, KeyUse::kSign, 1312, 2420, 17},
    KeyType{"ml-dsa-65", 32, {}, lattice::public_key, KeyUse::kSign, 1952, 3309, 18},
    KeyType{"ml-dsa-87", 32, {}, lattice::public_key, KeyUse::kSign, 2592, 4627, 19},
};

}  // namespace

std::span<const KeyType> key_types() { return kKeyTypes; }

std::string key_type_names(KeyUse use) {
  std::string names;
  for (const KeyType& type : kKeyTypes) {
    if (type.use == use) names.append(names.empty() ? "" : ", ").append(type.name);
  }
  return names;
}

std::string all_key_type_names() {
  std::string names;
  for (const KeyType& type : kKeyTypes) names.append(names.empty() ? "" : ", ").append(type.name);
  return names;
}

Result<const KeyType*> find_key_type(std::string_view name) {
  for (const KeyType& type : kKeyTypes) {
    if (lower_case(name) == type.name) return &type;
  }
  return bad_input("there is no key type \"{}\"; use one of {}", printable(name.substr(0, 64)),
                   all_key_type_names());
}

Result<const KeyType*> find_key_type(std::string_view name, KeyUse use) {
  const KeyType* type = QEEP_TRY(find_key_type(name));
  QEEP_TRY(check_use(*type, use));
  return type;
}

Status check_use(const KeyType& type, KeyUse use) {
  if (type.use == use) return Ok{};
  constexpr std::array kPurposes{"VRF proofs", "signatures", "key encapsulation"};
  return bad_input("a key of type {} is for {} only; for {}, use one of {}", type.name,
                   kPurposes.at(static_cast<std::size_t>(type.use)),
                   kPurposes.at(static_cast<std::size_t>(use)), key_type_names(use));
}

const KeyType& key_type_of(Suite suite) {
  return *std::ranges::find(kKeyTypes, suite, &KeyType::suite);
}

Result<Suite> find_suite(std::string_view name) {
  const KeyType* type = QEEP_TRY(find_key_type(name));
  if (!type->suite) return bad_input("{} is not a VRF; use a type such as ell2", type->name);
  return *type->suite;
}

}  // namespace qeep
