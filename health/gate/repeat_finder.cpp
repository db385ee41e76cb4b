#include "health/gate/repeat_finder.h"

#include <sodium.h>

#include <algorithm>
#include <bit>

namespace qeep::gate {
namespace {

constexpr std::size_t kHistorySlots = 1 << 16;
constexpr std::uint32_t kComparedMillibits = 128'000;
constexpr std::size_t kSamplesAStep = 16 * kKiB;  // With their ranks, they stay in the cache.

// The slot that holds `fingerprint`, or the empty one where it belongs.
std::size_t history_slot(const std::vector<std::uint64_t>& table, std::uint64_t fingerprint) {
  std::size_t slot = fingerprint % kHistorySlots;
  while (table[slot] != 0 && table[slot] != fingerprint) slot = (slot + 1) % kHistorySlots;
  return slot;
}

}  // namespace

void FingerprintHistory::add(std::uint64_t fingerprint) {
  if (added_ == kKept) {
    older_.swap(newer_);
    added_ = 0;
  }
  if (added_++ == 0) newer_.assign(kHistorySlots, 0);
  newer_[history_slot(newer_, fingerprint)] = fingerprint;
}

bool FingerprintHistory::has(std::uint64_t fingerprint) const {
  const auto holds = [fingerprint](const std::vector<std::uint64_t>& table) {
    return !table.empty() && table[history_slot(table, fingerprint)] != 0;
  };
  return holds(newer_) || holds(older_);
}

RepeatFinder::RepeatFinder(const Kernels& kernels) : kernels_{&kernels} {
  randombytes_buf(piece_key_.expose().data(), piece_key_.expose().size());
  randombytes_buf(fingerprint_key_.expose().data(), fingerprint_key_.expose().size());
}

void RepeatFinder::set_entropy(std::uint32_t millibits) {
  // Powers of two, so that a small change of the claim seldom changes the scale.
  const std::size_t piece_millibits = kPieceSamples * millibits;
  const auto scale = std::bit_ceil((kComparedMillibits + piece_millibits - 1) / piece_millibits);
  if (std::exchange(scale_, scale) != scale) break_stream();
}

void RepeatFinder::break_stream() {
  recent_.clear();
  ranks_.clear();
  anchor_.reset();
  next_stored_ = 0;
}

bool RepeatFinder::feed(ByteView samples) {
  while (!samples.empty()) {
    const std::size_t count = std::min(samples.size(), kSamplesAStep);
    std::copy_n(samples.data(), count, recent_.extend(count).data());
    samples = samples.subspan(count);
    if (recent_.size() + 1 >= window() + compared() && slide()) return true;
  }
  return false;
}

// Visits each window whose every position has a whole fingerprint, jumping from one where
// something happens to the next.
bool RepeatFinder::slide() {
  const std::size_t positions = recent_.size() - compared() + 1;
  const std::size_t ranked = ranks_.size() / 2;
  ranks_.extend(2 * (positions - ranked));
  const std::span ranks{reinterpret_cast<std::int16_t*>(ranks_.data()), positions};
  kernels_->rank(recent_.data() + ranked, ranks.subspan(ranked));

  const std::size_t windows = positions - window() + 1;
  for (std::size_t start = 0; start < windows;) {
    const std::size_t last = start + window() - 1;
    if (!anchor_ || ranks[last] > ranks[*anchor_]) {
      const Ranks rivals = anchor_ ? ranks.subspan(last, 1) : ranks.subspan(start, window());
      anchor_ =
          last + 1 - rivals.size() + kernels_->first_over(rivals, kernels_->highest(rivals) - 1);
      fingerprint_ = fingerprint_at(*anchor_);
      if (history_.has(fingerprint_)) return true;
    }
    if (start == next_stored_) {
      history_.add(fingerprint_);
      next_stored_ += window();
    }
    const std::size_t quiet = std::min({*anchor_ + 1, next_stored_, windows}) - start - 1;
    start += 1 + kernels_->first_over(ranks.subspan(last + 1, quiet), ranks[*anchor_]);
    if (*anchor_ < start) anchor_.reset();
  }

  recent_.drop_front(windows);
  ranks_.drop_front(2 * windows);
  next_stored_ -= windows;
  if (anchor_) *anchor_ -= windows;
  return false;
}

// NH is fast but gives its input away to whoever has the key, so SipHash chains the pieces.
std::uint64_t RepeatFinder::fingerprint_at(std::size_t position) const {
  std::uint64_t link = 0;
  for (std::size_t piece = 0; piece < scale_; ++piece) {
    const PieceHash hash = kernels_->hash_piece(recent_.data() + position + piece * kPieceSamples,
                                                piece_key_.expose().data());
    const std::array input{link, hash[0], hash[1]};
    crypto_shorthash(reinterpret_cast<std::uint8_t*>(&link),
                     reinterpret_cast<const std::uint8_t*>(input.data()), sizeof input,
                     fingerprint_key_.expose().data());
  }
  return std::max<std::uint64_t>(link, 1);  // 0 marks an empty slot.
}

}  // namespace qeep::gate
