#include "keys/key_pem.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>

#include "keys/lattice_pem.h"
#include "keys/openssl.h"

namespace qeep {
namespace {

using AnyKey = Handle<EVP_PKEY, EVP_PKEY_free>;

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
    return bad_input("this {} key is of no use here; give an Ed25519, P-256, ML-KEM or ML-DSA key",
                     EVP_PKEY_get0_type_name(key.get()));
  }
  PemKey out{&key_type_of(p256 ? Suite::kP256Tai : Suite::kEll2),
             SecretBytes{half == KeyHalf::kSecret ? kVrfSeedSize : 0}};
  if (p256 ? copy_p256(key, out) : copy_ed25519(key, out)) return out;
  return bad_input("the key's numbers are out of range; check that the file is whole");
}

}  // namespace

Result<PemKey> parse_pem(std::string_view text, KeyHalf half) {
  if (text.find("ENCRYPTED") != std::string_view::npos) {
    return bad_input("the key is encrypted; pass it through `openssl pkey` first");
  }
  SecretBytes lines{bytes_of(text)};
  if (text.find('\n') == std::string_view::npos) std::ranges::replace(lines, '\r', '\n');
  if (auto found = QEEP_TRY(lattice::parse_pem(lines, half))) return *std::move(found);
  const AnyKey key = read_pem(lines, half);
  if (key) return copy_key(key, half);
  const bool secret = half == KeyHalf::kSecret;
  return bad_input("no readable \"BEGIN {} KEY\" block; check that the file is whole and holds {}",
                   secret ? "PRIVATE" : "PUBLIC", secret ? "the secret key" : "the public key");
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
