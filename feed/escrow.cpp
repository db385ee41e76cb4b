#include "feed/escrow.h"

namespace qeep {

Escrow::Escrow(std::optional<std::uint64_t> assess_within, std::uint64_t unassessed)
    : released_{unassessed} {
  if (assess_within) lead_ = *assess_within - kStandardBlockSamples;
  plan_next_block();
}

void Escrow::plan_next_block() {
  block_ = SecretBytes{};
  block_first_ = std::max(assessed_end_ + lead_.value_or(0) / 2, released_);
  collect();
}

void Escrow::collect() {
  if (!lead_ || assessing_end_) return;
  std::uint64_t first = released_;
  for (const TestedBlock& block : blocks_) {
    const std::uint64_t next = block_first_ + block_.size();
    if (next >= first && next < first + block.size()) {
      const ByteView rest = block.samples().subspan(next - first);
      block_.append(rest.first(std::min(rest.size(), kStandardBlockSamples - block_.size())));
    }
    first += block.size();
  }
}

void Escrow::add(TestedBlock block) {
  if (block.size() == 0) return;
  size_ += block.size();
  // A slow device's blocks are tiny, and a million samples may have to wait.
  if (blocks_.empty() || !blocks_.back().join(block)) blocks_.push_back(std::move(block));
  collect();
}

std::optional<TestedBlock> Escrow::take_cleared() {
  const std::uint64_t limit = lead_ ? assessed_end_ + *lead_ : UINT64_MAX;
  if (blocks_.empty() || released_ >= limit) return std::nullopt;
  TestedBlock& oldest = blocks_.front();
  TestedBlock cleared = oldest.split_off(std::min<std::uint64_t>(oldest.size(), limit - released_));
  if (oldest.size() == 0) blocks_.pop_front();
  size_ -= cleared.size();
  released_ += cleared.size();
  return cleared;
}

// Other samples will take their positions, and no assessment has seen those.
std::size_t Escrow::drop_newest(std::size_t count) {
  count = std::min(count, size_);
  for (std::size_t left = count; left > 0;) {
    const std::size_t dropped = std::min(left, blocks_.back().size());
    blocks_.back().drop_back(dropped);
    if (blocks_.back().size() == 0) blocks_.pop_back();
    left -= dropped;
  }
  size_ -= count;
  const std::uint64_t end = released_ + size_;
  assessed_end_ = std::min(assessed_end_, end);
  if (assessing_end_) assessing_end_ = std::min(*assessing_end_, end);
  plan_next_block();
  return count;
}

bool Escrow::awaits_assessment(Flow flow) const {
  const std::size_t enough = flow == Flow::kDry ? kLeastToJudge : kStandardBlockSamples;
  return size_ > 0 && (assessing_end_ || block_.size() >= enough);
}

std::size_t Escrow::missing() const {
  return size_ == 0 || assessing_end_ ? 0 : kStandardBlockSamples - block_.size();
}

std::optional<SecretBytes> Escrow::take_block(Flow flow) {
  const bool is_due = block_.size() == kStandardBlockSamples || awaits_assessment(flow);
  if (assessing_end_ || !is_due) return std::nullopt;
  assessing_end_ = block_first_ + block_.size();
  return std::move(block_);
}

void Escrow::on_assessed() {
  assessed_end_ = std::max(assessed_end_, assessing_end_.value());
  on_not_assessed();
}

void Escrow::on_not_assessed() {
  assessing_end_.reset();
  plan_next_block();
}

}  // namespace qeep
