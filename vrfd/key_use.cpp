#include "vrfd/key_use.h"

#include <sodium.h>

#include "vrfd/lattice.h"

namespace qeep {
namespace {

struct Ed25519Pair {
  explicit Ed25519Pair(ByteView seed) {
    QEEP_CHECK(seed.size() == crypto_sign_SEEDBYTES);
    crypto_sign_seed_keypair(public_key.data(), secret.expose().data(), seed.data());
  }

  Bytes public_key = Bytes(crypto_sign_PUBLICKEYBYTES);
  Secret<crypto_sign_SECRETKEYBYTES> secret;
};

}  // namespace

Status check_size(const KeyType& type, std::string_view what, ByteView bytes, std::size_t wanted) {
  if (bytes.size() == wanted) return Ok{};
  return bad_input(
      "the {} has {} bytes, where type {} has {}; check that it is whole and of this type", what,
      bytes.size(), type.name, wanted);
}

Result<Bytes> ed25519_public_key(const KeyType& /*type*/, ByteView seed) {
  return Ed25519Pair{seed}.public_key;
}

Result<Bytes> sign_input(const KeyType& type, ByteView seed, ByteView input) {
  QEEP_TRY(check_use(type, KeyUse::kSign));
  QEEP_TRY(check_size(type, "seed", seed, type.seed_size));
  if (type.is_lattice()) return lattice::sign(type, seed, input);
  const Ed25519Pair pair{seed};
  Bytes signature(crypto_sign_BYTES);
  crypto_sign_detached(signature.data(), nullptr, input.data(), input.size(),
                       pair.secret.expose().data());
  return signature;
}

Result<bool> verify_signature(const KeyType& type, ByteView public_key, ByteView input,
                              ByteView signature) {
  QEEP_TRY(check_use(type, KeyUse::kSign));
  if (public_key.size() != type.public_size || signature.size() != type.output_size) return false;
  if (type.is_lattice()) return lattice::verify(type, public_key, input, signature);
  return crypto_sign_verify_detached(signature.data(), input.data(), input.size(),
                                     public_key.data()) == 0;
}

Result<Encapsulation> encapsulate_secret(const KeyType& type, ByteView public_key) {
  QEEP_TRY(check_use(type, KeyUse::kEncapsulate));
  QEEP_TRY(check_size(type, "public key", public_key, type.public_size));
  return lattice::encapsulate(type, public_key);
}

Result<SecretBytes> decapsulate_secret(const KeyType& type, ByteView seed, ByteView ciphertext) {
  QEEP_TRY(check_use(type, KeyUse::kEncapsulate));
  QEEP_TRY(check_size(type, "seed", seed, type.seed_size));
  QEEP_TRY(check_size(type, "ciphertext", ciphertext, type.output_size));
  return lattice::decapsulate(type, seed, ciphertext);
}

}  // namespace qeep
