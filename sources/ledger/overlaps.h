// Decides, from the anchors that the ledger knows, which units of a capture are new.
#pragma once

#include <deque>

#include "sources/ledger/anchor_store.h"
#include "sources/ledger/anchors.h"

namespace qeep::ledger {

struct Run {
  std::uint64_t first;
  std::uint64_t end;

  std::uint64_t size() const { return end - first; }
};

struct Wish {
  Run range;
  std::uint64_t most;  // The range is cut this far after its first fresh unit.
  bool ends_file;
};

struct Sifted {
  std::vector<Run> fresh;
  std::uint64_t end = 0;
  // Where the next claim begins. Within a spent stretch that is its last anchor, so that whoever
  // goes on finds the stretch again.
  std::uint64_t resume_at = 0;
  std::vector<Anchor> anchors;  // Of the fresh runs, and not yet in the store.
};

// For one capture, which is read forwards.
class OverlapFinder {
 public:
  // A capture that repeats itself this soon comes from a source that loops. That is left to the
  // health gate, which raises an alarm.
  static constexpr std::uint64_t kLoop = 128 * kKiB;

  // The anchors reach kReach past the range, or to the capture's end.
  Result<Sifted> sift(const Anchors& anchors, Wish wish, AnchorStore& store);

 private:
  Result<std::vector<std::uint64_t>> find_spent(const Anchors& anchors, AnchorStore& store) const;
  bool stored_lately(std::int64_t fingerprint) const;

  std::deque<Anchor> newest_;  // What this reader stored within the last kLoop units.
};

}  // namespace qeep::ledger
