#include "keys/lattice_pem.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "keys/lattice.h"
#include "keys/openssl.h"

namespace qeep::lattice {
namespace {

constexpr std::uint8_t kBitString = 0x03;
constexpr std::uint8_t kOctetString = 0x04;
constexpr std::uint8_t kObjectId = 0x06;
constexpr std::uint8_t kSequence = 0x30;
constexpr std::uint8_t kSeedChoice = 0x80;
constexpr std::array<std::uint8_t, 3> kVersionZero{0x02, 0x01, 0x00};
constexpr std::array<std::uint8_t, 1> kNoUnusedBits{0x00};

// Nothing here has a length of 128 to 255, for which DER has another form.
SecretBytes der(std::uint8_t tag, std::initializer_list<ByteView> parts) {
  std::size_t size = 0;
  for (const ByteView part : parts) size += part.size();
  const auto low = static_cast<std::uint8_t>(size);
  const auto high = static_cast<std::uint8_t>(size >> 8);
  SecretBytes out{size < 128 ? Bytes{tag, low} : Bytes{tag, 0x82, high, low}};
  for (const ByteView part : parts) out.append(part);
  return out;
}

// 2.16.840.1.101.3.4 is NIST's arc, in which 3 holds signatures and 4 key encapsulation.
Bytes object_id(const KeyType& type) {
  const std::uint8_t family = type.use() == KeyUse::kSign ? 3 : 4;
  return {0x60, 0x86, 0x48, 0x01, 0x65, 0x03, 0x04, family, type.nist_number};
}

SecretBytes algorithm_of(const KeyType& type) {
  return der(kSequence, {der(kObjectId, {object_id(type)})});
}

SecretBytes public_key_info(const KeyType& type, ByteView key) {
  return der(kSequence, {algorithm_of(type), der(kBitString, {kNoUnusedBits, key})});
}

bool same_secret(ByteView one, ByteView other) {
  return one.size() == other.size() && CRYPTO_memcmp(one.data(), other.data(), one.size()) == 0;
}

// Empty if there is no such block.
SecretBytes block_content(ByteView text, const char* label) {
  const auto in = owned<BIO_free>(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
  unsigned char* data = nullptr;
  long size = 0;
  SecretBytes content;
  if (PEM_bytes_read_bio_secmem(&data, &size, nullptr, label, in.get(), nullptr, nullptr) == 1) {
    content.append({data, static_cast<std::size_t>(size)});
    OPENSSL_secure_clear_free(data, size);
  }
  ERR_clear_error();
  return content;
}

// A private key is a choice of three: the seed, the expanded key, or a sequence of both.
Result<SecretBytes> seed_within(const KeyType& type, ByteView choice) {
  const ByteView tail = choice.last(std::min(choice.size(), type.seed_size));
  if (tail.size() == type.seed_size && same_secret(choice, der(kSeedChoice, {tail}))) {
    return SecretBytes{tail};
  }
  constexpr std::size_t kSeedAt = 6;    // After the heads of the sequence and of the seed.
  constexpr std::size_t kLongHead = 4;  // Of the expanded key.
  if (choice.size() > kSeedAt + type.seed_size + kLongHead) {
    const ByteView seed = choice.subspan(kSeedAt, type.seed_size);
    const ByteView expanded = choice.subspan(kSeedAt + type.seed_size + kLongHead);
    if (same_secret(choice,
                    der(kSequence, {der(kOctetString, {seed}), der(kOctetString, {expanded})}))) {
      if (check_available(type) && !same_secret(expanded, QEEP_TRY(expanded_key(type, seed)))) {
        return bad_input("its expanded key does not match its seed; restore it from a backup");
      }
      return SecretBytes{seed};
    }
  }
  return bad_input(
      "this {} key has no seed in a standard form, and an expanded key cannot give its seed back; "
      "export it again from where it was made, with the seed, or make a new key with qeep key "
      "create or with openssl genpkey's defaults",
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
      return PemKey{&type, {}, {key.begin(), key.end()}};
    }
  }
  return std::nullopt;
}

}  // namespace

Result<std::optional<PemKey>> parse_pem(ByteView text, KeyHalf half) {
  const bool secret = half == KeyHalf::kSecret;
  const SecretBytes content = block_content(text, secret ? PEM_STRING_PKCS8INF : PEM_STRING_PUBLIC);
  if (content.empty()) return std::nullopt;
  if (secret) return parse_secret(content);
  return parse_public(content);
}

SecretBytes format_pem(const KeyType& type, ByteView seed, ByteView public_key) {
  const SecretBytes content = seed.empty()
                                  ? public_key_info(type, public_key)
                                  : der(kSequence, {kVersionZero, algorithm_of(type),
                                                    der(kOctetString, {der(kSeedChoice, {seed})})});
  const auto out = owned<BIO_free>(BIO_new(BIO_s_secmem()));
  QEEP_CHECK(PEM_write_bio(out.get(), seed.empty() ? PEM_STRING_PUBLIC : PEM_STRING_PKCS8INF, "",
                           content.data(), static_cast<long>(content.size())) > 0);
  return content_of(out.get());
}

}  // namespace qeep::lattice
