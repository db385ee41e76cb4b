// Ed25519 signatures (RFC 8032), from libsodium. Callers check the sizes.
#pragma once

#include "keys/key_type.h"

namespace qeep::ed25519 {

Result<Bytes> public_key(const KeyType& type, ByteView seed);
Result<Bytes> sign(const KeyType& type, ByteView seed, ByteView input);
Result<bool> verify(const KeyType& type, ByteView public_key, ByteView input, ByteView signature);

}  // namespace qeep::ed25519
