#include "keys/key_use.h"

namespace qeep {

Status check_size(const KeyType& type, std::string_view what, ByteView bytes, std::size_t wanted) {
  if (bytes.size() == wanted) return Ok{};
  return bad_input(
      "the {} has {} bytes, but type {} needs {}; check that it is whole and of this type", what,
      bytes.size(), type.name, wanted);
}

Result<Bytes> sign_input(const KeyType& type, ByteView seed, ByteView input) {
  QEEP_TRY(check_use(type, KeyUse::kSign));
  QEEP_TRY(check_size(type, "seed", seed, type.seed_size));
  return type.family->sign(type, seed, input);
}

Result<bool> verify_signature(const KeyType& type, ByteView public_key, ByteView input,
                              ByteView signature) {
  QEEP_TRY(check_use(type, KeyUse::kSign));
  if (public_key.size() != type.public_size || signature.size() != type.output_size) return false;
  return type.family->verify(type, public_key, input, signature);
}

Result<Encapsulation> encapsulate_secret(const KeyType& type, ByteView public_key) {
  QEEP_TRY(check_use(type, KeyUse::kEncapsulate));
  QEEP_TRY(check_size(type, "public key", public_key, type.public_size));
  return type.family->encapsulate(type, public_key);
}

Result<SecretBytes> decapsulate_secret(const KeyType& type, ByteView seed, ByteView ciphertext) {
  QEEP_TRY(check_use(type, KeyUse::kEncapsulate));
  QEEP_TRY(check_size(type, "seed", seed, type.seed_size));
  QEEP_TRY(check_size(type, "ciphertext", ciphertext, type.output_size));
  return type.family->decapsulate(type, seed, ciphertext);
}

}  // namespace qeep
