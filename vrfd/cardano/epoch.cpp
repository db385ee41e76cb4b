#include "vrfd/cardano/epoch.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace qeep {
namespace {

constexpr std::uint64_t kClockSlack = 300;  // How far the node's clock may be ahead of ours.

// The snapshot that holds the stake of `epoch`, among those of a query in the epoch `taken_in`.
std::optional<Snapshot> snapshot_for(std::uint64_t epoch, std::uint64_t taken_in) {
  if (epoch > taken_in + 1 || epoch + 1 < taken_in) return std::nullopt;
  return static_cast<Snapshot>(taken_in + 1 - epoch);
}

}  // namespace

Result<Epoch> Epoch::find(const Network& network, std::string_view which, std::int64_t now) {
  Epoch epoch{network, now};
  const std::string word = lower_case(which);
  epoch.by_the_clock_ = word == "current" || word == "next";
  if (epoch.by_the_clock_) {
    epoch.number_ = epoch.current() + (word == "next" ? 1 : 0);
  } else if (const auto [end, error] = std::from_chars(which.begin(), which.end(), epoch.number_);
             error != std::errc{} || end != which.end()) {
    return bad_input("'{}' is not an epoch; give its number, current or next", printable(which));
  }
  QEEP_TRY(epoch.check_knowable());
  return epoch;
}

std::string Epoch::when(std::uint64_t slot) const { return format_time(network_.time_of(slot)); }

Status Epoch::check_knowable() const {
  if (number_ < network_.shelley_epoch) {
    return bad_input("epoch {} is before Shelley, so no pool led in it; {} has pools from epoch {}",
                     number_, network_.name, network_.shelley_epoch);
  }
  if (number_ < network_.open_epoch) {
    return bad_input(
        "before epoch {}, {} could reserve slots (d > 0), and qeep has no record of d; drop "
        "--network and --epoch, and give --tpraos --d FRACTION --first-slot {} --slots {}",
        network_.open_epoch, network_.name, first_slot(), network_.epoch_length);
  }
  if (number_ > current() + 1) {
    return bad_input(
        "{} is in epoch {}, so epoch {} has no nonce yet; check --network and the clock",
        network_.name, current(), number_);
  }
  if (const std::uint64_t final_slot = network_.nonce_final_slot(number_ - 1);
      now_slot_ < final_slot) {
    const std::uint64_t minutes = (final_slot - now_slot_ + 59) / 60;
    return bad_input(
        "the nonce of epoch {} is not final yet; come back after {}, in {} h {} min, and query the "
        "node again",
        number_, when(final_slot), minutes / 60, minutes % 60);
  }
  return Ok{};
}

Result<Bytes> Epoch::nonce_from(const ProtocolState& state) const {
  if (state.last_slot > now_slot_ + kClockSlack) {
    return bad_input(
        "the file's last slot, {}, is in the future on {}; check --network and the clock",
        state.last_slot, network_.name);
  }
  const std::uint64_t its_epoch = network_.epoch_of(state.last_slot);
  if (by_the_clock_ && its_epoch != current()) {
    return bad_input(
        "the file is stale: its last block is from {}, in epoch {}, and {} is in epoch {}; check "
        "--network and that the node is in sync, and query it again",
        when(state.last_slot), its_epoch, network_.name, current());
  }
  if (its_epoch == number_) return state.epoch_nonce;
  if (its_epoch + 1 != number_) {
    return bad_input(
        "the file is from epoch {} of {}, and holds no nonce for epoch {}; check --network, and "
        "give a state from that epoch, or --nonce HEX",
        its_epoch, network_.name, number_);
  }
  if (state.last_slot < network_.nonce_final_slot(its_epoch)) {
    return bad_input(
        "the file's last block is from {}, and the nonce of epoch {} is not final before {}; query "
        "the node again once it has a later block",
        when(state.last_slot), number_, when(network_.nonce_final_slot(its_epoch)));
  }
  if (tpraos()) {
    return bad_input(
        "a TPraos nonce may include extra entropy, which this file does not record; give --nonce "
        "HEX");
  }
  return state.next_nonce();
}

// A copy makes a file look newer, never older. So its time can rule an epoch out, but not in.
Result<SnapshotChoice> Epoch::choose_snapshot(const SnapshotClues& clues) const {
  const std::uint64_t saved_in =
      std::min(network_.epoch_of(network_.slot_at(clues.saved_at)), current());
  const std::uint64_t likely = clues.state_epoch.value_or(saved_in);
  if (clues.named) {
    const std::uint64_t taken_in = number_ - 1 + static_cast<std::uint64_t>(*clues.named);
    if (taken_in <= saved_in) return SnapshotChoice{*clues.named, taken_in, taken_in != likely};
    return bad_input(
        "{} is the stake of epoch {} only in a file from epoch {}, and this one was saved in epoch "
        "{}; drop --snapshot, or query the node again",
        name_of(*clues.named), number_, taken_in, saved_in);
  }
  if (saved_in < likely || (saved_in > likely && snapshot_for(number_, saved_in))) {
    return bad_input(
        "the stake snapshot was saved in epoch {}, but the protocol state is from epoch {}; query "
        "the node again for both, or choose with --snapshot",
        saved_in, likely);
  }
  if (const auto snapshot = snapshot_for(number_, likely)) {
    return SnapshotChoice{*snapshot, likely, likely != saved_in};
  }
  return bad_input(
      "the stake snapshot was saved in epoch {}, so it holds no stake for epoch {}; query the node "
      "again, give --stake N/D, or choose with --snapshot if this is a copy of an older file",
      saved_in, number_);
}

std::vector<Gap> Epoch::longest_gaps(std::span<const std::uint64_t> slots, std::size_t most) const {
  std::vector<Gap> gaps;
  std::uint64_t from = under_way() ? now_slot_ : first_slot();
  for (const std::uint64_t slot : slots) {
    if (slot > from) gaps.push_back({std::exchange(from, slot), slot});
  }
  gaps.push_back({from, end_slot()});
  std::ranges::stable_sort(gaps, std::greater{}, &Gap::seconds);
  gaps.resize(std::min(gaps.size(), most));
  return gaps;
}

}  // namespace qeep
