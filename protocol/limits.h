// What the daemon refuses, and clients plan for. docs/protocol.md lists these.
#pragma once

#include <chrono>

#include "base/bytes.h"

namespace qeep {

inline constexpr std::size_t kMaxGetRandom = 64 * kKiB;
inline constexpr std::size_t kMaxStreamRequest = kMiB;
inline constexpr std::size_t kMaxMessage = 4 * kMiB;
// A user over their allowance is still served requests and replies this small, one at a time.
inline constexpr std::size_t kAlwaysServed = 4 * kKiB;
inline constexpr std::chrono::milliseconds kDefaultWait = std::chrono::seconds{10};
inline constexpr std::chrono::milliseconds kLongestWait = std::chrono::hours{24};

}  // namespace qeep
