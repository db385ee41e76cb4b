// The little of DER and PEM that key files need where OpenSSL 3.0 cannot do the work.
#pragma once

#include <optional>

#include "base/bytes.h"
#include "base/secret_bytes.h"

namespace qeep::der {

inline constexpr std::uint8_t kInteger = 0x02;
inline constexpr std::uint8_t kBitString = 0x03;
inline constexpr std::uint8_t kOctetString = 0x04;
inline constexpr std::uint8_t kObjectId = 0x06;
inline constexpr std::uint8_t kSequence = 0x30;
inline constexpr std::array<std::uint8_t, 3> kVersionZero{kInteger, 0x01, 0x00};

// The parts hold less than 64 KiB together.
SecretBytes element(std::uint8_t tag, std::initializer_list<ByteView> parts);
// If `rest` starts with a whole element of this tag, takes it off and gives its content.
std::optional<ByteView> take(ByteView& rest, std::uint8_t tag);

// The content of the first block with this label. Empty if there is none.
SecretBytes from_pem(ByteView text, const char* label);
SecretBytes to_pem(ByteView content, const char* label);

}  // namespace qeep::der
