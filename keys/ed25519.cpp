#include "keys/ed25519.h"

#include <sodium.h>

namespace qeep::ed25519 {
namespace {

struct KeyPair {
  explicit KeyPair(ByteView seed) {
    QEEP_CHECK(seed.size() == crypto_sign_SEEDBYTES);
    crypto_sign_seed_keypair(public_key.data(), secret.expose().data(), seed.data());
  }

  Bytes public_key = Bytes(crypto_sign_PUBLICKEYBYTES);
  Secret<crypto_sign_SECRETKEYBYTES> secret;
};

}  // namespace

Result<Bytes> public_key(const KeyType& /*type*/, ByteView seed) {
  return KeyPair{seed}.public_key;
}

Result<Bytes> sign(const KeyType& /*type*/, ByteView seed, ByteView input) {
  const KeyPair pair{seed};
  Bytes signature(crypto_sign_BYTES);
  crypto_sign_detached(signature.data(), nullptr, input.data(), input.size(),
                       pair.secret.expose().data());
  return signature;
}

Result<bool> verify(const KeyType& /*type*/, ByteView public_key, ByteView input,
                    ByteView signature) {
  return crypto_sign_verify_detached(signature.data(), input.data(), input.size(),
                                     public_key.data()) == 0;
}

}  // namespace qeep::ed25519
