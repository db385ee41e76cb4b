#include "keys/key_pem.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>

#include "base/text.h"
#include "keys/der.h"
#include "keys/lattice_pem.h"
#include "keys/openssl.h"

namespace qeep {
namespace {

using AnyKey = Handle<EVP_PKEY, EVP_PKEY_free>;

constexpr std::string_view kTypeLabel = "qeep key type:";

int no_password(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

AnyKey read_pem(ByteView lines, KeyHalf half) {
  const auto in = owned<BIO_free>(BIO_new_mem_buf(lines.data(), static_cast<int>(lines.size())));
  const auto read = half == KeyHalf::kSecret ? PEM_read_bio_PrivateKey : PEM_read_bio_PUBKEY;
  AnyKey key = owned_or_null<EVP_PKEY_free>(read(in.get(), nullptr, no_password, nullptr));
  ERR_clear_error();
  return key;
}

bool is_p256(const AnyKey& key) {
  std::array<char, 32> name{};
  return EVP_PKEY_get_group_name(key.get(), name.data(), name.size(), nullptr) == 1 &&
         std::string_view{name.data()} == SN_X9_62_prime256v1;
}

bool copy_number(const AnyKey& key, const char* name, MutableBytes out) {
  BIGNUM* number = nullptr;
  if (EVP_PKEY_get_bn_param(key.get(), name, &number) != 1) return false;
  return BN_bn2binpad(owned<BN_clear_free>(number).get(), out.data(),
                      static_cast<int>(out.size())) > 0;
}

bool copy_p256(const AnyKey& key, PemKey& out) {
  std::array<std::uint8_t, 32> y{};
  out.public_key.resize(33);
  const bool copied =
      copy_number(key, OSSL_PKEY_PARAM_EC_PUB_X, std::span{out.public_key}.subspan(1)) &&
      copy_number(key, OSSL_PKEY_PARAM_EC_PUB_Y, y);
  out.public_key[0] = 2 + y.back() % 2;
  return copied && (out.seed.empty() || copy_number(key, OSSL_PKEY_PARAM_PRIV_KEY, out.seed));
}

bool copy_ed25519(const AnyKey& key, PemKey& out) {
  std::size_t size = kVrfSeedSize;
  out.public_key.resize(size);
  return EVP_PKEY_get_raw_public_key(key.get(), out.public_key.data(), &size) == 1 &&
         (out.seed.empty() || EVP_PKEY_get_raw_private_key(key.get(), out.seed.data(), &size) == 1);
}

AnyKey p256_key(ByteView seed, ByteView public_key) {
  const auto builder = owned<OSSL_PARAM_BLD_free>(OSSL_PARAM_BLD_new());
  const auto secret = owned<BN_clear_free>(BN_secure_new());
  OSSL_PARAM_BLD_push_octet_string(builder.get(), OSSL_PKEY_PARAM_PUB_KEY, public_key.data(),
                                   public_key.size());
  OSSL_PARAM_BLD_push_utf8_string(builder.get(), OSSL_PKEY_PARAM_GROUP_NAME, SN_X9_62_prime256v1,
                                  0);
  if (!seed.empty()) {
    QEEP_CHECK(BN_bin2bn(seed.data(), static_cast<int>(seed.size()), secret.get()));
    OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_PRIV_KEY, secret.get());
  }
  const auto parameters = owned<OSSL_PARAM_free>(OSSL_PARAM_BLD_to_param(builder.get()));
  const auto context = owned<EVP_PKEY_CTX_free>(EVP_PKEY_CTX_new_from_name(nullptr, "EC", nullptr));
  EVP_PKEY* made = nullptr;
  QEEP_CHECK(EVP_PKEY_fromdata_init(context.get()) == 1);
  QEEP_CHECK(EVP_PKEY_fromdata(context.get(), &made, EVP_PKEY_KEYPAIR, parameters.get()) == 1);
  return owned<EVP_PKEY_free>(made);
}

SecretBytes write_pem(const AnyKey& key, KeyHalf half) {
  const auto out = owned<BIO_free>(BIO_new(BIO_s_secmem()));
  const int written =
      half == KeyHalf::kPublic
          ? PEM_write_bio_PUBKEY(out.get(), key.get())
          : PEM_write_bio_PrivateKey(out.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  QEEP_CHECK(written == 1);
  return content_of(out.get());
}

Result<PemKey> copy_key(const AnyKey& key, KeyHalf half) {
  const bool p256 = is_p256(key);
  if (!p256 && EVP_PKEY_is_a(key.get(), "ED25519") != 1) {
    return bad_input(
        "this {} key is of no use to qeep; give an Ed25519, P-256, ML-KEM or ML-DSA key",
        EVP_PKEY_get0_type_name(key.get()));
  }
  PemKey out{&key_type_of(p256 ? Suite::kP256Tai : Suite::kEll2),
             SecretBytes{half == KeyHalf::kSecret ? kVrfSeedSize : 0}};
  if (p256 ? copy_p256(key, out) : copy_ed25519(key, out)) return out;
  return bad_input("the key's numbers are out of range; check that the file is whole");
}

Result<PemKey> parse_block(ByteView lines, KeyHalf half) {
  if (auto found = QEEP_TRY(lattice::parse_pem(lines, half))) return *std::move(found);
  const AnyKey key = read_pem(lines, half);
  if (key) return copy_key(key, half);
  const bool secret = half == KeyHalf::kSecret;
  return bad_input("no readable \"BEGIN {} KEY\" block; check that the file is whole and holds {}",
                   secret ? "PRIVATE" : "PUBLIC", secret ? "the secret key" : "the public key");
}

// PKCS#8 version 2 (RFC 5958) adds the public key. OpenSSL 3.0 refuses it, and 3.5 does not check
// it.
struct Version2Key {
  SecretBytes as_version1;  // PEM.
  std::optional<Bytes> public_bits;
};

std::optional<Version2Key> split_version2(ByteView content) {
  constexpr std::uint8_t kAttributes = 0xa0;
  constexpr std::uint8_t kPublicKey = 0x81;
  constexpr std::uint8_t kWrappedPublicKey = 0xa1;  // As Rust's ring wrote it for years.
  ByteView fields = der::take(content, der::kSequence).value_or(ByteView{});
  const auto version = der::take(fields, der::kInteger);
  const auto algorithm = der::take(fields, der::kSequence);
  const auto secret = der::take(fields, der::kOctetString);
  if (!version || !algorithm || !secret || version->size() != 1 || version->front() != 1) {
    return std::nullopt;
  }
  Version2Key key{der::to_pem(
      der::element(der::kSequence, {der::kVersionZero, der::element(der::kSequence, {*algorithm}),
                                    der::element(der::kOctetString, {*secret})}),
      PEM_STRING_PKCS8INF)};
  der::take(fields, kAttributes);
  if (fields.empty()) return key;
  auto wrapped = der::take(fields, kWrappedPublicKey);
  const auto bits = wrapped ? der::take(*wrapped, der::kBitString) : der::take(fields, kPublicKey);
  key.public_bits = copy_of(bits.value_or(ByteView{}));
  return key;
}

// Empty unless `encoded` is a point of P-256.
Bytes compressed_p256(ByteView encoded) {
  const auto group = owned<EC_GROUP_free>(EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1));
  const auto point = owned<EC_POINT_free>(EC_POINT_new(group.get()));
  Bytes out(33);
  const bool read =
      EC_POINT_oct2point(group.get(), point.get(), encoded.data(), encoded.size(), nullptr) == 1;
  out.resize(read ? EC_POINT_point2oct(group.get(), point.get(), POINT_CONVERSION_COMPRESSED,
                                       out.data(), out.size(), nullptr)
                  : 0);
  ERR_clear_error();
  return out;
}

// The caller then holds the public key to the seed, as for any file with both halves.
Status take_public_bits(PemKey& key, ByteView bits) {
  Bytes stated = bits.empty() || bits[0] != 0 ? Bytes{} : copy_of(bits.subspan(1));
  if (key.type->suite == Suite::kP256Tai) stated = compressed_p256(stated);
  if (stated.size() != key.type->public_size ||
      (!key.public_key.empty() && key.public_key != stated)) {
    return bad_input(
        "the file's public key does not match its seed; restore the file from a backup");
  }
  if (key.type->check_available()) key.public_key = std::move(stated);
  return Ok{};
}

Result<PemKey> parse_secret_block(ByteView lines) {
  const auto version2 = split_version2(der::from_pem(lines, PEM_STRING_PKCS8INF));
  if (!version2) return parse_block(lines, KeyHalf::kSecret);
  PemKey key = QEEP_TRY(parse_block(version2->as_version1, KeyHalf::kSecret));
  if (version2->public_bits) QEEP_TRY(take_public_bits(key, *version2->public_bits));
  return key;
}

// Null if no line before the block names a type.
Result<const KeyType*> type_named_in(std::string_view text) {
  const std::size_t at = lower_case(text.substr(0, text.find("-----BEGIN"))).find(kTypeLabel);
  if (at == std::string::npos) return nullptr;
  text.remove_prefix(at + kTypeLabel.size());
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
  return find_key_type(text.substr(0, text.find_first_of(" \t\r\n")));
}

}  // namespace

Result<PemKey> parse_pem(std::string_view text, KeyHalf half) {
  if (text.find("ENCRYPTED") != std::string_view::npos) {
    return bad_input("the key is encrypted; decrypt it with `openssl pkey` first");
  }
  if (text.size() > 64 * kKiB) {
    return bad_input("the file is too long to be a key; check that it is the right file");
  }
  SecretBytes lines{bytes_of(text)};
  if (text.find('\n') == std::string_view::npos) std::ranges::replace(lines, '\r', '\n');
  if (half == KeyHalf::kPublic) return parse_block(lines, half);
  PemKey key = QEEP_TRY(parse_secret_block(lines));
  const KeyType* named = QEEP_TRY(type_named_in(text));
  if (named && named->pem_algorithm() != key.type->pem_algorithm()) {
    return bad_input("the file names the type {}, but holds a key for {}; restore it from a backup",
                     named->name, key.type->pem_algorithm());
  }
  key.guessed = named == nullptr && !key.type->family->shared_algorithm.empty();
  if (named) key.type = named;
  return key;
}

std::string pem_type_line(const KeyType& type) {
  return type.family->shared_algorithm.empty() ? "" : fmt::format("{} {}\n", kTypeLabel, type.name);
}

SecretBytes format_ed25519_pem(const KeyType& /*type*/, ByteView seed, ByteView public_key) {
  const ByteView raw = seed.empty() ? public_key : seed;
  const auto make = seed.empty() ? EVP_PKEY_new_raw_public_key : EVP_PKEY_new_raw_private_key;
  return write_pem(owned<EVP_PKEY_free>(make(EVP_PKEY_ED25519, nullptr, raw.data(), raw.size())),
                   seed.empty() ? KeyHalf::kPublic : KeyHalf::kSecret);
}

SecretBytes format_p256_pem(const KeyType& /*type*/, ByteView seed, ByteView public_key) {
  return write_pem(p256_key(seed, public_key), seed.empty() ? KeyHalf::kPublic : KeyHalf::kSecret);
}

}  // namespace qeep
