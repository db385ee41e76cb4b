#include "vrfd/key_type.h"

#include "base/text.h"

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
};

}  // namespace

std::span<const KeyType> key_types() { return kKeyTypes; }

std::string key_type_names() {
  std::string names;
  for (const KeyType& type : kKeyTypes) names.append(names.empty() ? "" : ", ").append(type.name);
  return names;
}

Result<const KeyType*> find_key_type(std::string_view name) {
  for (const KeyType& type : kKeyTypes) {
    if (lower_case(name) == type.name) {
      return &type;
    }
  }
  return bad_input("there is no key type \"{}\"; use one of {}", printable(name.substr(0, 64)),
                   key_type_names());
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
