#include "vrfd/key_pem.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>

#include "vrfd/lattice_pem.h"
#include "vrfd/openssl.h"

namespace qeep {
namespace {

using AnyKey = decltype(owned<EVP_PKEY_free>(EVP_PKEY_new()));

int no_password(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

AnyKey read_pem(ByteView lines, bool secret) {
  const auto in = owned<BIO_free>(BIO_new_mem_buf(lines.data(), static_cast<int>(lines.size())));
  const auto read = secret ? PEM_read_bio_PrivateKey : PEM_read_bio_PUBKEY;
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

AnyKey as_openssl_key(const PemKey& key) {
  const auto builder = owned<OSSL_PARAM_BLD_free>(OSSL_PARAM_BLD_new());
  const auto secret = owned<BN_clear_free>(BN_secure_new());
  OSSL_PARAM_BLD_push_octet_string(builder.get(), OSSL_PKEY_PARAM_PUB_KEY, key.public_key.data(),
                                   key.public_key.size());
  if (key.p256) {
    OSSL_PARAM_BLD_push_utf8_string(builder.get(), OSSL_PKEY_PARAM_GROUP_NAME, SN_X9_62_prime256v1,
                                    0);
  }
  if (!key.seed.empty()) {
    if (!key.p256) {
      return owned<EVP_PKEY_free>(EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr,
                                                               key.seed.data(), key.seed.size()));
    }
    QEEP_CHECK(BN_bin2bn(key.seed.data(), static_cast<int>(key.seed.size()), secret.get()));
    OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_PRIV_KEY, secret.get());
  }
  const auto parameters = owned<OSSL_PARAM_free>(OSSL_PARAM_BLD_to_param(builder.get()));
  const auto context = owned<EVP_PKEY_CTX_free>(
      EVP_PKEY_CTX_new_from_name(nullptr, key.p256 ? "EC" : "ED25519", nullptr));
  EVP_PKEY* made = nullptr;
  QEEP_CHECK(EVP_PKEY_fromdata_init(context.get()) == 1);
  QEEP_CHECK(EVP_PKEY_fromdata(context.get(), &made, EVP_PKEY_KEYPAIR, parameters.get()) == 1);
  return owned<EVP_PKEY_free>(made);
}

}  // namespace

Result<PemKey> parse_pem(std::string_view text, bool secret) {
  if (text.find("ENCRYPTED") != std::string_view::npos) {
    return bad_input("the key is encrypted; pass it through `openssl pkey` first");
  }
  SecretBytes lines{bytes_of(text)};
  if (text.find('\n') == std::string_view::npos) std::ranges::replace(lines, '\r', '\n');
  if (auto found = QEEP_TRY(lattice::parse_pem(lines, secret))) return *std::move(found);
  const AnyKey key = read_pem(lines, secret);
  if (!key) {
    return bad_input(
        "no readable \"BEGIN {} KEY\" block; check that the file is whole and holds {}",
        secret ? "PRIVATE" : "PUBLIC", secret ? "the secret key" : "the public key");
  }
  PemKey out{is_p256(key), SecretBytes{secret ? kVrfSeedSize : 0}, {}};
  if (!out.p256 && EVP_PKEY_is_a(key.get(), "ED25519") != 1) {
    return bad_input("this {} key is of no use here; give an Ed25519, P-256, ML-KEM or ML-DSA key",
                     EVP_PKEY_get0_type_name(key.get()));
  }
  if (!(out.p256 ? copy_p256(key, out) : copy_ed25519(key, out))) {
    return bad_input("the key's numbers are out of range; check that the file is whole");
  }
  return out;
}

SecretBytes format_pem(const PemKey& key) {
  const AnyKey made = as_openssl_key(key);
  const auto out = owned<BIO_free>(BIO_new(BIO_s_secmem()));
  const int written = key.seed.empty() ? PEM_write_bio_PUBKEY(out.get(), made.get())
                                       : PEM_write_bio_PrivateKey(out.get(), made.get(), nullptr,
                                                                  nullptr, 0, nullptr, nullptr);
  QEEP_CHECK(written == 1);
  return content_of(out.get());
}

}  // namespace qeep
