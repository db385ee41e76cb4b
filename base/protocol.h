// What the daemon and its clients agree on besides the Varlink descriptions.
#pragma once

#include <endian.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string>

#include "base/bytes.h"

namespace qeep {

inline constexpr const char* kSystemSocket = "/run/qeep/qeep.sock";

// Where a daemon that an ordinary user runs listens. A set-uid program sees no such path.
inline std::optional<std::string> user_socket() {
  const char* folder = secure_getenv("XDG_RUNTIME_DIR");
  if (folder == nullptr || *folder == '\0') return std::nullopt;
  return std::string{folder} + "/qeep/qeep.sock";
}

inline constexpr std::size_t kMaxGetRandom = 64 * kKiB;
inline constexpr std::size_t kMaxStreamRequest = kMiB;
inline constexpr std::size_t kMaxMessage = 4 * kMiB;
inline constexpr std::chrono::milliseconds kDefaultWait = std::chrono::seconds{10};
inline constexpr std::chrono::milliseconds kLongestWait = std::chrono::hours{24};

inline constexpr std::uint32_t kFullEntropyFlag = 1;

enum class StreamStatus : std::uint8_t {
  kOk = 0,
  kNotEnoughEntropy = 1,
  kNotPermitted = 2,
  kBadRequest = 3,
  kOverAllowance = 4,  // The user's other connections hold too many unread replies.
};

// Leads a request on the byte stream, where `code` holds flags, and a reply, where it is a status.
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
