// ML-KEM (FIPS 203) and ML-DSA (FIPS 204), asked for by name from the OpenSSL that is loaded. They
// came in 3.5, and a program built against 3.0 finds them there too. Callers check the sizes.
#pragma once

#include "keys/key_use.h"

namespace qeep::lattice {

// Says what is missing and how to get it. Every function below fails in the same way.
Status check_available(const KeyType& type);

Result<Bytes> public_key(const KeyType& type, ByteView seed);
Result<SecretBytes> expanded_key(const KeyType& type, ByteView seed);

Result<Bytes> sign(const KeyType& type, ByteView seed, ByteView input);
Result<bool> verify(const KeyType& type, ByteView public_key, ByteView input, ByteView signature);

Result<Encapsulation> encapsulate(const KeyType& type, ByteView public_key);
Result<SecretBytes> decapsulate(const KeyType& type, ByteView seed, ByteView ciphertext);

}  // namespace qeep::lattice
