#include "keys/lattice_pem.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "base/handle.h"
#include "keys/der.h"
#include "keys/key_record.h"
#include "keys/lattice.h"

namespace qeep::lattice {
namespace {

using der::element;
using der::kBitString;
using der::kOctetString;
using der::kSequence;

constexpr std::uint8_t kSeedChoice = 0x80;
constexpr std::array<std::uint8_t, 1> kNoUnusedBits{0x00};

// 2.16.840.1.101.3.4 is NIST's arc, in which 3 holds signatures and 4 key encapsulation.
Bytes object_id(const KeyType& type) {
  const std::uint8_t family = type.use() == KeyUse::kSign ? 3 : 4;
  return {0x60, 0x86, 0x48, 0x01, 0x65, 0x03, 0x04, family, type.nist_number};
}

SecretBytes algorithm_of(const KeyType& type) {
  return element(kSequence, {element(der::kObjectId, {object_id(type)})});
}

SecretBytes public_key_info(const KeyType& type, ByteView key) {
  return element(kSequence, {algorithm_of(type), element(kBitString, {kNoUnusedBits, key})});
}

// A private key is a choice of three: the seed, the expanded key, or a sequence of both.
Result<SecretBytes> seed_within(const KeyType& type, ByteView choice) {
  const ByteView tail = choice.last(std::min(choice.size(), type.seed_size));
  if (tail.size() == type.seed_size && same_secret(choice, element(kSeedChoice, {tail}))) {
    return SecretBytes{tail};
  }
  constexpr std::size_t kSeedAt = 6;    // After the heads of the sequence and of the seed.
  constexpr std::size_t kLongHead = 4;  // Of the expanded key.
  if (choice.size() > kSeedAt + type.seed_size + kLongHead) {
    const ByteView seed = choice.subspan(kSeedAt, type.seed_size);
    const ByteView expanded = choice.subspan(kSeedAt + type.seed_size + kLongHead);
    if (same_secret(choice, element(kSequence, {element(kOctetString, {seed}),
                                                element(kOctetString, {expanded})}))) {
      if (check_available(type) && !same_secret(expanded, QEEP_TRY(expanded_key(type, seed)))) {
        return bad_input(
            "the file's expanded key does not match its seed; restore it from a backup");
      }
      return SecretBytes{seed};
    }
  }
  return bad_input(
      "this {} key has no seed in a standard form, and an expanded key cannot give its seed back; "
      "export it again from where it was made, with the seed, or make a new key with `qeep key "
      "create` or with openssl genpkey's defaults",
      type.name);
}

Result<std::optional<PemKey>> parse_secret(ByteView content) {
  const unsigned char* next = content.data();
  const auto info = owned_or_null<PKCS8_PRIV_KEY_INFO_free>(
      d2i_PKCS8_PRIV_KEY_INFO(nullptr, &next, static_cast<long>(content.size())));
  ERR_clear_error();
  const ASN1_OBJECT* id = nullptr;
  const unsigned char* choice = nullptr;
  int size = 0;
  if (!info || PKCS8_pkey_get0(&id, &choice, &size, nullptr, info.get()) != 1) return std::nullopt;
  for (const KeyType& type : key_types()) {
    if (type.nist_number != 0 &&
        std::ranges::equal(object_id(type), ByteView{OBJ_get0_data(id), OBJ_length(id)})) {
      SecretBytes seed = QEEP_TRY(seed_within(type, {choice, static_cast<std::size_t>(size)}));
      return PemKey{&type, std::move(seed)};
    }
  }
  return std::nullopt;
}

std::optional<PemKey> parse_public(ByteView content) {
  for (const KeyType& type : key_types()) {
    if (type.nist_number == 0 || content.size() < type.public_size) continue;
    const ByteView key = content.last(type.public_size);
    if (std::ranges::equal(content, public_key_info(type, key))) {
      return PemKey{&type, {}, copy_of(key)};
    }
  }
  return std::nullopt;
}

}  // namespace

Result<std::optional<PemKey>> parse_pem(ByteView text, KeyHalf half) {
  const bool secret = half == KeyHalf::kSecret;
  const SecretBytes content = der::from_pem(text, secret ? PEM_STRING_PKCS8INF : PEM_STRING_PUBLIC);
  if (content.empty()) return std::nullopt;
  if (secret) return parse_secret(content);
  return parse_public(content);
}

SecretBytes format_pem(const KeyType& type, ByteView seed, ByteView public_key) {
  const SecretBytes content =
      seed.empty() ? public_key_info(type, public_key)
                   : element(kSequence, {der::kVersionZero, algorithm_of(type),
                                         element(kOctetString, {element(kSeedChoice, {seed})})});
  return der::to_pem(content, seed.empty() ? PEM_STRING_PUBLIC : PEM_STRING_PKCS8INF);
}

}  // namespace qeep::lattice
