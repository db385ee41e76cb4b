// The binary protocol that follows io.qeep.Entropy.OpenStream.
#pragma once

#include <endian.h>

#include <array>
#include <cstring>

#include "protocol/limits.h"

namespace qeep {

// A request's flags.
enum class Grade : std::uint8_t { kMixed = 0, kFullEntropy = 1 };
inline constexpr auto kFullEntropyFlag = static_cast<std::uint32_t>(Grade::kFullEntropy);

enum class StreamStatus : std::uint8_t {
  kOk = 0,
  kNotEnoughEntropy = 1,
  kNotPermitted = 2,
  kBadRequest = 3,
  kOverAllowance = 4,  // The user's other connections hold too many unread replies.
};

// Leads a request, where `code` holds flags, and a reply, where it is a status.
struct StreamHeader {
  static constexpr std::size_t kSize = 8;
  std::uint32_t size = 0;
  std::uint32_t code = 0;

  static StreamHeader read(std::span<const std::uint8_t, kSize> bytes) {
    std::array<std::uint32_t, 2> words{};
    std::memcpy(words.data(), bytes.data(), kSize);
    return {le32toh(words[0]), le32toh(words[1])};
  }
  void write(std::span<std::uint8_t, kSize> bytes) const {
    const std::array<std::uint32_t, 2> words{htole32(size), htole32(code)};
    std::memcpy(bytes.data(), words.data(), kSize);
  }
};

}  // namespace qeep
