// What every method's struct has.
#pragma once

#include <chrono>

#include "protocol/errors.h"

namespace qeep::protocol {

// Root and the daemon's user have every right.
struct Right {
  enum class Holder : std::uint8_t {
    kAnyone,
    kAdministrator,
    kFullEntropyGroup,
    kKeyGroup,
    kBeaconRequestGroup,
  };

  static Right anyone() { return {Holder::kAnyone}; }
  // `deed` completes "only root and qeepd's user may".
  static Right to_administer(std::string_view deed) { return {Holder::kAdministrator, deed}; }
  static Right to_full_entropy() { return {Holder::kFullEntropyGroup}; }
  static Right to_use_key(std::string_view name) { return {Holder::kKeyGroup, name}; }
  static Right to_ask_beacon() { return {Holder::kBeaconRequestGroup}; }

  Holder holder;
  std::string_view subject;
};

template <typename M>
concept Method = json::Record<M> && json::Record<typename M::Reply> && requires(const M& call) {
  { M::kName } -> std::convertible_to<std::string_view>;
  { call.right() } -> std::same_as<Right>;
};

// Whether the connection leaves Varlink after the reply.
template <typename M>
inline constexpr bool kUpgrades = false;

// Bytes in a call. They stay hex until a worker has them, since decoding a large input is work too.
using Hex = std::string;

// A parameter timeout_ms, or `usual` in its absence.
Served<std::chrono::milliseconds> wait_of(std::optional<std::int64_t> timeout_ms,
                                          std::chrono::milliseconds usual);

}  // namespace qeep::protocol
