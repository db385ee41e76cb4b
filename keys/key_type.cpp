#include "keys/key_type.h"

#include "base/text.h"
#include "keys/ed25519.h"
#include "keys/lattice.h"
#include "keys/lattice_pem.h"

namespace qeep {
namespace {

Result<Bytes> vrf_public_key(const KeyType& type, ByteView seed) {
  const VrfKey key = QEEP_TRY(Vrf::best().make_key(*type.suite, seed));
  return Bytes{key.public_key().begin(), key.public_key().end()};
}

constexpr KeyFamily kEdwardsVrf{.use = KeyUse::kProve,
                                .shared_algorithm = "Ed25519",
                                .public_key = vrf_public_key,
                                .format_pem = format_ed25519_pem};
constexpr KeyFamily kP256Vrf{.use = KeyUse::kProve,
                             .shared_algorithm = "P-256",
                             .public_key = vrf_public_key,
                             .format_pem = format_p256_pem};
constexpr KeyFamily kEd25519{.use = KeyUse::kSign,
                             .shared_algorithm = "Ed25519",
                             .public_key = ed25519::public_key,
                             .format_pem = format_ed25519_pem,
                             .sign = ed25519::sign,
                             .verify = ed25519::verify};
constexpr KeyFamily kMlKem{.use = KeyUse::kEncapsulate,
                           .check_available = lattice::check_available,
                           .public_key = lattice::public_key,
                           .format_pem = lattice::format_pem,
                           .encapsulate = lattice::encapsulate,
                           .decapsulate = lattice::decapsulate};
constexpr KeyFamily kMlDsa{.use = KeyUse::kSign,
                           .check_available = lattice::check_available,
                           .public_key = lattice::public_key,
                           .format_pem = lattice::format_pem,
                           .sign = lattice::sign,
                           .verify = lattice::verify};

constexpr std::array kKeyTypes{
    KeyType{name_of(Suite::kEll2), &kEdwardsVrf, 32, 32, 80, Suite::kEll2},
    KeyType{name_of(Suite::kTai), &kEdwardsVrf, 32, 32, 80, Suite::kTai},
    KeyType{name_of(Suite::kP256Tai), &kP256Vrf, 32, 33, 81, Suite::kP256Tai},
    KeyType{name_of(Suite::kP256Sswu), &kP256Vrf, 32, 33, 81, Suite::kP256Sswu},
    KeyType{name_of(Suite::kCardano), &kEdwardsVrf, 32, 32, 80, Suite::kCardano},
    KeyType{name_of(Suite::kAlgorand), &kEdwardsVrf, 32, 32, 80, Suite::kAlgorand},
    KeyType{"ed25519", &kEd25519, 32, 32, 64},
    // The sizes are those of FIPS 203 table 3 and FIPS 204 table 2.
    KeyType{"ml-kem-512", &kMlKem, 64, 800, 768, {}, 1},
    KeyType{"ml-kem-768", &kMlKem, 64, 1184, 1088, {}, 2},
    KeyType{"ml-kem-1024", &kMlKem, 64, 1568, 1568, {}, 3},
    KeyType{"ml-dsa-44", &kMlDsa, 32, 1312, 2420, {}, 17},
    KeyType{"ml-dsa-65", &kMlDsa, 32, 1952, 3309, {}, 18},
    KeyType{"ml-dsa-87", &kMlDsa, 32, 2592, 4627, {}, 19},
};

}  // namespace

std::span<const KeyType> key_types() { return kKeyTypes; }

std::string key_type_names(KeyUse use) {
  std::string names;
  for (const KeyType& type : kKeyTypes) {
    if (type.use() == use) names.append(names.empty() ? "" : ", ").append(type.name);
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
  if (type.use() == use) return Ok{};
  constexpr std::array kPurposes{"VRF proofs", "signatures", "key encapsulation"};
  return bad_input("a key of type {} is for {} only; for {}, use one of {}", type.name,
                   kPurposes.at(static_cast<std::size_t>(type.use())),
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
