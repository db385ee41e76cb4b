// ML-KEM and ML-DSA keys as PEM. The wrapping is plain DER, so it needs no OpenSSL 3.5.
#pragma once

#include "keys/key_pem.h"

namespace qeep::lattice {

// Empty if the text holds no key of these types. A secret key comes without its public half.
Result<std::optional<PemKey>> parse_pem(ByteView text, KeyHalf half);
// PKCS#8 in seed form or, with an empty seed, SubjectPublicKeyInfo.
SecretBytes format_pem(const KeyType& type, ByteView seed, ByteView public_key);

}  // namespace qeep::lattice
