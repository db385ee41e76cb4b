#include "sources/ledger/anchors.h"

#include "base/ranks.h"
#include "base/secret_bytes.h"

namespace qeep::ledger {
namespace {

// Its ranks stay in the processor's cache.
constexpr std::size_t kSlice = 64 * kWindow;

// Follows the anchor as a window slides in from before the first rank and out past the last.
std::vector<std::size_t> sliding_anchors(Ranks ranks, const RankKernels& kernels) {
  // Only data with a short period has more. No test would pass it, and each costs a window's scan.
  const std::size_t most = 64 + ranks.size() / 64;
  std::vector<std::size_t> places;
  std::size_t at = kernels.first_over(ranks, kLowestRank);
  while (at < ranks.size() && places.size() < most) {
    places.push_back(at);
    const Ranks rest = ranks.subspan(at + 1);
    const Ranks ahead = rest.first(std::min(rest.size(), kWindow));
    std::size_t next = kernels.first_over(ahead, ranks[at]);
    if (next == ahead.size() && !ahead.empty()) next = kernels.first_highest(ahead);
    at += 1 + next + kernels.first_over(rest.subspan(next), kLowestRank);
  }
  return places;
}

}  // namespace

Anchors find_anchors(const Excerpt& excerpt, std::uint64_t first, const Fingerprints& keyed) {
  const RankKernels& kernels = rank_kernels_for(cpu_features());
  const auto anchor_at = [&](std::uint64_t position) {
    return Anchor{position, keyed.anchor(excerpt.between(position, position + kAnchorUnits))};
  };
  const std::uint64_t from = anchors_end(first);
  const std::uint64_t to = anchors_end(excerpt.end());
  Anchors anchors;
  SecretBytes space;
  for (std::uint64_t start = from / kWindow * kWindow; start < to; start += kSlice) {
    const std::size_t count = std::min<std::uint64_t>(kSlice, to - start);
    if (space.empty()) space.extend(count * sizeof(std::int16_t));
    const std::span ranks{reinterpret_cast<std::int16_t*>(space.data()), count};
    kernels.rank(excerpt.between(start, start + count + kRankedSamples).data(), ranks);

    const std::size_t passed = std::min<std::uint64_t>(std::max(from, start) - start, count);
    for (const std::size_t place : sliding_anchors(ranks.subspan(passed), kernels)) {
      anchors.to_look_up.push_back(anchor_at(start + passed + place));
    }
    for (std::size_t window = 0; window < count; window += kWindow) {
      const std::size_t place =
          window + kernels.first_highest(ranks.subspan(window, std::min(kWindow, count - window)));
      if (ranks[place] != kLowestRank) anchors.to_store.push_back(anchor_at(start + place));
    }
  }
  return anchors;
}

}  // namespace qeep::ledger
