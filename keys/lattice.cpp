#include "keys/lattice.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>

#include "keys/openssl.h"

namespace qeep::lattice {
namespace {

using Key = Handle<EVP_PKEY, EVP_PKEY_free>;
using Context = Handle<EVP_PKEY_CTX, EVP_PKEY_CTX_free>;

// OpenSSL ignores the case of a name, so ours are its own.
Result<Context> context_for(const KeyType& type) {
  EVP_PKEY_CTX* context =
      EVP_PKEY_CTX_new_from_name(nullptr, std::string{type.name}.c_str(), nullptr);
  if (context != nullptr) return owned<EVP_PKEY_CTX_free>(context);
  ERR_clear_error();
  return unavailable(
      "{} needs OpenSSL 3.5 or newer, and {} has loaded {}, which does not offer it; upgrade "
      "OpenSSL (Debian 13 has 3.5), or start {} with a newer libcrypto.so.3 and libssl.so.3 in "
      "LD_LIBRARY_PATH",
      type.name, program_invocation_short_name, OpenSSL_version(OPENSSL_VERSION_STRING),
      program_invocation_short_name);
}

Error failure(const KeyType& type, std::string_view step) {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  return unavailable("OpenSSL could not {} with {}: {}; check its installation", step, type.name,
                     reason ? reason : "it gives no reason");
}

Result<Key> key_of_seed(const KeyType& type, ByteView seed) {
  const Context context = QEEP_TRY(context_for(type));
  SecretBytes writable{seed};
  const std::array parameters{
      OSSL_PARAM_construct_octet_string("seed", writable.data(), writable.size()),
      OSSL_PARAM_construct_end()};
  EVP_PKEY* key = nullptr;
  // A provider ignores a parameter that it does not know, and would then make a random key.
  if (EVP_PKEY_keygen_init(context.get()) != 1 ||
      OSSL_PARAM_locate_const(EVP_PKEY_CTX_settable_params(context.get()), "seed") == nullptr ||
      EVP_PKEY_CTX_set_params(context.get(), parameters.data()) != 1 ||
      EVP_PKEY_generate(context.get(), &key) != 1) {
    return failure(type, "expand a seed");
  }
  return owned<EVP_PKEY_free>(key);
}

Result<Key> key_of_public(const KeyType& type, ByteView bytes) {
  QEEP_TRY(check_available(type));
  EVP_PKEY* key = EVP_PKEY_new_raw_public_key_ex(nullptr, std::string{type.name}.c_str(), nullptr,
                                                 bytes.data(), bytes.size());
  if (key != nullptr) return owned<EVP_PKEY_free>(key);
  ERR_clear_error();
  return bad_input("this is not a public key of type {}; check that it is unchanged", type.name);
}

Result<SecretBytes> part_of_key(const KeyType& type, ByteView seed, const char* part) {
  const Key key = QEEP_TRY(key_of_seed(type, seed));
  std::size_t size = 0;
  if (EVP_PKEY_get_octet_string_param(key.get(), part, nullptr, 0, &size) == 1) {
    SecretBytes bytes{size};
    if (EVP_PKEY_get_octet_string_param(key.get(), part, bytes.data(), size, &size) == 1) {
      return bytes;
    }
  }
  return failure(type, "encode a key");
}

Context context_with(const Key& key) {
  return owned<EVP_PKEY_CTX_free>(EVP_PKEY_CTX_new_from_pkey(nullptr, key.get(), nullptr));
}

}  // namespace

Status check_available(const KeyType& type) {
  QEEP_TRY(context_for(type));
  return Ok{};
}

Result<Bytes> public_key(const KeyType& type, ByteView seed) {
  const SecretBytes bytes = QEEP_TRY(part_of_key(type, seed, OSSL_PKEY_PARAM_PUB_KEY));
  return copy_of(bytes);
}

Result<SecretBytes> expanded_key(const KeyType& type, ByteView seed) {
  return part_of_key(type, seed, OSSL_PKEY_PARAM_PRIV_KEY);
}

// OpenSSL's defaults are the pure, hedged variant with an empty context (FIPS 204 section 5.2).
Result<Bytes> sign(const KeyType& type, ByteView seed, ByteView input) {
  const Key key = QEEP_TRY(key_of_seed(type, seed));
  const auto context = owned<EVP_MD_CTX_free>(EVP_MD_CTX_new());
  Bytes signature(type.output_size);
  std::size_t size = signature.size();
  if (EVP_DigestSignInit_ex(context.get(), nullptr, nullptr, nullptr, nullptr, key.get(),
                            nullptr) != 1 ||
      EVP_DigestSign(context.get(), signature.data(), &size, input.data(), input.size()) != 1) {
    return failure(type, "sign");
  }
  return signature;
}

Result<bool> verify(const KeyType& type, ByteView public_key, ByteView input, ByteView signature) {
  const Key key = QEEP_TRY(key_of_public(type, public_key));
  const auto context = owned<EVP_MD_CTX_free>(EVP_MD_CTX_new());
  if (EVP_DigestVerifyInit_ex(context.get(), nullptr, nullptr, nullptr, nullptr, key.get(),
                              nullptr) != 1) {
    return failure(type, "verify");
  }
  const int verdict = EVP_DigestVerify(context.get(), signature.data(), signature.size(),
                                       input.data(), input.size());
  ERR_clear_error();
  return verdict == 1;
}

Result<Encapsulation> encapsulate(const KeyType& type, ByteView public_key) {
  const Context context = context_with(QEEP_TRY(key_of_public(type, public_key)));
  Encapsulation made{Bytes(type.output_size), SecretBytes{kSharedSecretSize}};
  std::size_t ciphertext_size = made.ciphertext.size();
  std::size_t secret_size = made.shared_secret.size();
  if (EVP_PKEY_encapsulate_init(context.get(), nullptr) != 1 ||
      EVP_PKEY_encapsulate(context.get(), made.ciphertext.data(), &ciphertext_size,
                           made.shared_secret.data(), &secret_size) != 1) {
    return failure(type, "encapsulate");
  }
  return made;
}

Result<SecretBytes> decapsulate(const KeyType& type, ByteView seed, ByteView ciphertext) {
  const Context context = context_with(QEEP_TRY(key_of_seed(type, seed)));
  SecretBytes secret{kSharedSecretSize};
  std::size_t size = secret.size();
  if (EVP_PKEY_decapsulate_init(context.get(), nullptr) != 1 ||
      EVP_PKEY_decapsulate(context.get(), secret.data(), &size, ciphertext.data(),
                           ciphertext.size()) != 1) {
    return failure(type, "decapsulate");
  }
  return secret;
}

}  // namespace qeep::lattice
