// Reads what `cardano-cli query protocol-state` and `query stake-snapshot` print, in their present
// and their older forms.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/bytes.h"

namespace qeep {

// A nonce has 32 bytes, or none if it is the neutral one.
struct ProtocolState {
  std::uint64_t last_slot = 0;
  Bytes epoch_nonce, candidate_nonce, last_epoch_block_nonce;

  static Result<ProtocolState> parse(std::string_view text);
  // Right only once the candidate is final.
  Bytes next_nonce() const;
};

// Its number is how many epochs it lies behind the next one.
enum class Snapshot : std::uint8_t { kMark, kSet, kGo };

constexpr std::array<std::string_view, 3> names_of(Snapshot /*snapshot*/) {
  return {"mark", "set", "go"};
}
constexpr std::string_view name_of(Snapshot snapshot) {
  return names_of(snapshot)[static_cast<std::size_t>(snapshot)];
}
Result<Snapshot> find_snapshot(std::string_view name);

struct PoolStake {
  std::optional<std::string> pool_id;  // In hex. The older form names no pool.
  std::uint64_t pool = 0, total = 0;   // In lovelace.

  // `pool_id` is as parse_pool_id() gives it, and may be left out if the text has one pool.
  static Result<PoolStake> parse(std::string_view text, Snapshot snapshot,
                                 const std::optional<std::string>& pool_id);
};

}  // namespace qeep
