// Holds tested samples back until a finished assessment is near enough: credit never runs more than
// `assess_within` samples ahead of one. It also copies out the block that is to be assessed next.
//
// Positions count the samples that have passed through. Credit may go `lead` samples past the end
// of the last assessed block, where lead = assess_within - 1,000,000, and the next block begins
// halfway there. With no lead, every block is assessed before any of it leaves.
#pragma once

#include <deque>

#include "health/block_figures.h"
#include "health/tested_block.h"

namespace qeep {

// The estimators' confidence bounds widen as samples get fewer. Under this many, a sound claim
// could be cut or quarantined for the shortness of the block alone.
inline constexpr std::size_t kLeastToJudge = 100'000;

// Whether a source has more samples for now.
enum class Flow : std::uint8_t { kMoreComing, kDry };

class Escrow {
 public:
  // `unassessed` samples have been credited since the last such assessment.
  Escrow(std::optional<std::uint64_t> assess_within, std::uint64_t unassessed);

  void add(TestedBlock block);
  // The oldest samples, if they may be credited.
  std::optional<TestedBlock> take_cleared();
  // Returns how many it dropped, which is `count` or all.
  std::size_t drop_newest(std::size_t count);

  // Nothing until a block is due. The caller has it assessed, and then calls one of the next two.
  std::optional<SecretBytes> take_block(Flow flow);
  void on_assessed();
  void on_not_assessed();

  bool waits_for_assessments() const { return lead_.has_value(); }
  std::size_t size() const { return size_; }
  std::uint64_t unassessed() const { return released_ - std::min(released_, assessed_end_); }
  // What it holds will leave without another sample coming in.
  bool awaits_assessment(Flow flow) const;
  // How many more samples the next block needs before any can leave.
  std::size_t missing() const;

 private:
  void collect();
  void plan_next_block();

  std::optional<std::uint64_t> lead_;
  std::deque<TestedBlock> blocks_;
  std::size_t size_ = 0;
  std::uint64_t released_;
  std::uint64_t assessed_end_ = 0;
  std::uint64_t block_first_ = 0;
  SecretBytes block_;
  std::optional<std::uint64_t> assessing_end_;
};

}  // namespace qeep
