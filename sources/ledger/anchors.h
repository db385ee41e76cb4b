// Anchors let the ledger know a spent stretch wherever it comes again (winnowing, as in Schleimer,
// Wilkerson and Aiken, 2003).
//
// The anchor of kWindow positions in a row is the first with the highest rank, so it depends on the
// content alone. The ledger stores the anchor of each aligned window that is spent, and looks up
// the anchor of every window that is about to be. A common stretch of kReach units holds an aligned
// window whole, so it is always found; and it ends within kReach of the last anchor that matches.
//
// Timing shows where anchors lie, a few bits in a thousand units.
#pragma once

#include <vector>

#include "sources/ledger/fingerprints.h"

namespace qeep::ledger {

inline constexpr std::size_t kWindow = 5120;
inline constexpr std::size_t kAnchorUnits = 512;  // What an anchor's fingerprint covers.
inline constexpr std::size_t kReach = 2 * kWindow + kAnchorUnits;

// Part of a capture. A unit is a sample, or a byte of packed samples.
struct Excerpt {
  std::uint64_t first = 0;
  ByteView units;

  std::uint64_t end() const { return first + units.size(); }
  ByteView between(std::uint64_t from, std::uint64_t to) const {
    QEEP_CHECK(first <= from && from <= to && to <= end());
    return units.subspan(from - first, to - from);
  }
};

struct Anchor {
  std::uint64_t position;
  std::int64_t fingerprint;
};

// The first position whose anchor would reach past unit `end`.
constexpr std::uint64_t anchors_end(std::uint64_t end) {
  return end < kAnchorUnits ? 0 : end - kAnchorUnits + 1;
}

// Both in order. Runs of one value have no anchors.
struct Anchors {
  std::vector<Anchor> to_look_up;  // Of every window, also of those that the range cuts short.
  std::vector<Anchor> to_store;    // Of the aligned windows. The last may be cut short.
};

// Of the windows that have positions from anchors_end(first) on. The excerpt begins at least
// kWindow + kAnchorUnits before unit `first`, or at the capture's start.
Anchors find_anchors(const Excerpt& excerpt, std::uint64_t first, const Fingerprints& keyed);

}  // namespace qeep::ledger
