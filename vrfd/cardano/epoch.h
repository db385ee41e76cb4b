// Decides which rules, nonce and stake snapshot an epoch's schedule needs. A wrong one of these
// gives a list that looks right, so whatever does not fit the others or the clock is refused.
//
// Not promised: a stake snapshot names neither its epoch nor its network, and neither of the node's
// files shows which VRF key the pool has registered.
#pragma once

#include <vector>

#include "vrfd/cardano/network.h"
#include "vrfd/cardano/node_files.h"

namespace qeep {

struct SnapshotClues {
  std::int64_t saved_at;                     // When the file was last written, as a Unix time.
  std::optional<std::uint64_t> state_epoch;  // That of a protocol state which came with it.
  std::optional<Snapshot> named;             // The user's own choice.
};

struct SnapshotChoice {
  Snapshot snapshot;
  std::uint64_t taken_in;  // The epoch in which the node must have been asked, for it to be right.
  bool doubtful;           // The clues allow that, but suggest another.
};

// From one slot to another, with none of the pool's in between.
struct Gap {
  std::uint64_t from_slot, to_slot;

  std::uint64_t seconds() const { return to_slot - from_slot; }
  bool operator==(const Gap&) const = default;
};

class Epoch {
 public:
  // `which` is a number, "current" or "next". `now` is a Unix time.
  static Result<Epoch> find(const Network& network, std::string_view which, std::int64_t now);

  const Network& network() const { return network_; }
  std::uint64_t number() const { return number_; }
  std::uint64_t first_slot() const { return network_.first_slot(number_); }
  std::uint64_t end_slot() const { return network_.first_slot(number_ + 1); }
  bool tpraos() const { return number_ < network_.praos_epoch; }
  bool under_way() const { return number_ == current(); }

  Result<Bytes> nonce_from(const ProtocolState& state) const;
  Result<SnapshotChoice> choose_snapshot(const SnapshotClues& clues) const;

  // The longest first. `slots` ascend. The epoch's ends bound a gap too, and in an epoch that is
  // under way, only the time that is left counts.
  std::vector<Gap> longest_gaps(std::span<const std::uint64_t> slots, std::size_t most) const;

 private:
  Epoch(const Network& network, std::int64_t now)
      : network_{network}, now_slot_{network.slot_at(now)} {}

  std::uint64_t current() const { return network_.epoch_of(now_slot_); }
  std::string when(std::uint64_t slot) const;
  Status check_knowable() const;

  Network network_;
  std::uint64_t now_slot_;
  std::uint64_t number_ = 0;
  bool by_the_clock_ = false;  // It was named as "current" or "next".
};

}  // namespace qeep
