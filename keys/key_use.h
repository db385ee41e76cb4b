// Signatures and key encapsulation. Each function refuses a type that is for something else, and
// gives an error of kind kUnavailable where OpenSSL lacks the type. Any thread may call them.
#pragma once

#include "base/secret_bytes.h"
#include "keys/key_type.h"

namespace qeep {

inline constexpr std::size_t kSharedSecretSize = 32;
// Through the socket, whose messages hold the input as hex.
inline constexpr std::size_t kMaxSignedInput = kMiB;

Result<Bytes> sign_input(const KeyType& type, ByteView seed, ByteView input);
// A key or a signature of the wrong size is invalid, not an error.
Result<bool> verify_signature(const KeyType& type, ByteView public_key, ByteView input,
                              ByteView signature);

Result<Encapsulation> encapsulate_secret(const KeyType& type, ByteView public_key);
// An altered ciphertext gives an unrelated secret, not an error (FIPS 203 section 6.3).
Result<SecretBytes> decapsulate_secret(const KeyType& type, ByteView seed, ByteView ciphertext);

// `what` names the bytes in the error.
Status check_size(const KeyType& type, std::string_view what, ByteView bytes, std::size_t wanted);

}  // namespace qeep
