#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace qeep {

using Bytes = std::vector<std::uint8_t>;
using ByteView = std::span<const std::uint8_t>;
using MutableBytes = std::span<std::uint8_t>;

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;

inline ByteView bytes_of(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}
inline std::string_view text_of(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Bytes copy_of(ByteView bytes) { return {bytes.begin(), bytes.end()}; }

// XORs the start of `mask`, which is at least as long, into `out`. It takes eight bytes at a time:
// at -O2, g++ 12 does not vectorise a loop of unknown length.
inline void xor_bytes(MutableBytes out, ByteView mask) noexcept {
  std::size_t i = 0;
  for (; i + sizeof(std::uint64_t) <= out.size(); i += sizeof(std::uint64_t)) {
    std::uint64_t word = 0;
    std::uint64_t other = 0;
    std::memcpy(&word, &out[i], sizeof word);
    std::memcpy(&other, &mask[i], sizeof other);
    word ^= other;
    std::memcpy(&out[i], &word, sizeof word);
  }
  for (; i < out.size(); ++i) out[i] ^= mask[i];
}

// The conversions take constant time. Hex is written in lower case and read in either.
std::string to_hex(ByteView bytes);
Result<Bytes> from_hex(std::string_view hex);
// Fills `out` exactly, so a secret needs no copy on the way.
Status from_hex(std::string_view hex, MutableBytes out);

std::string to_base64(ByteView bytes);
Result<Bytes> from_base64(std::string_view text);

}  // namespace qeep
