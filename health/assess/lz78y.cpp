// The LZ78Y predictor: section 6.3.10. Of the contexts in its dictionary that end here, the one
// whose best follower has the highest count predicts; of several, the longest.
#include "health/assess/contexts.h"
#include "health/assess/scoreboard.h"

namespace qeep::estimators {
namespace {

constexpr std::size_t kLongestLzContext = 16;
constexpr std::size_t kLzDictionarySize = 65'536;

// Each dictionary's step() says whether it predicted data[i], and learns it.
class SymbolDictionary {
 public:
  bool step(ByteView data, std::size_t i) {
    std::array<std::uint32_t, kLongestLzContext> path{};
    std::size_t length = 0;
    for (std::uint32_t shorter = Contexts::kEmpty; length < path.size(); shorter = path[length++]) {
      const std::uint8_t older = data[i - 1 - length];
      path[length] = contexts_.find(shorter, older);
      if (path[length] != Contexts::kNone) continue;
      if (size_ == kLzDictionarySize) break;
      path[length] = contexts_.add(shorter, older);
    }

    // The longest contexts enter first, so the dictionary can fill up and leave one on the path
    // with no followers. Such a one is not in it.
    Contexts::Followers best;
    while (length-- > 0) {
      const Contexts::Followers& followers = contexts_.followers(path[length]);
      if (followers.best_count > best.best_count) best = followers;
      if (followers.best_count == 0) {
        if (size_ == kLzDictionarySize) continue;
        ++size_;
      }
      contexts_.count(path[length], data[i], true);
    }
    return best.best_count != 0 && best.best == data[i];
  }

 private:
  Contexts contexts_;
  std::size_t size_ = 0;
};

class BitDictionary {
 public:
  explicit BitDictionary(ByteView data) {
    for (const std::uint8_t bit : data.first(kLongestLzContext)) history_ = history_ << 1 | bit;
  }

  bool step(ByteView data, std::size_t i) {
    history_ = history_ << 1 | data[i];
    return size_ == kLzDictionarySize ? step_when<true>() : step_when<false>();
  }

 private:
  template <bool kFull>
  bool step_when() {
    const std::uint32_t history = history_;
    std::uint32_t* counts = counts_.data();
    std::uint32_t best = 0;
    std::uint32_t same_at_best = 0;
    std::uint32_t other_at_best = 1;
#pragma GCC unroll 16
    for (std::size_t length = kLongestLzContext; length > 0; --length) {
      const std::uint32_t size = 2U << length;
      const std::uint32_t entry = size | (history & (size - 1));
      const std::uint32_t same = counts[entry];
      const std::uint32_t other = counts[entry ^ 1];
      const std::uint32_t count = std::max(same, other);
      same_at_best = count > best ? same : same_at_best;
      other_at_best = count > best ? other : other_at_best;
      best = std::max(best, count);
      const bool enters = !kFull && count == 0 && size_ < kLzDictionarySize;
      size_ += enters ? 1 : 0;
      counts[entry] = same + static_cast<std::uint32_t>(enters || count != 0);
    }
    return same_at_best + (history & 1) > other_at_best;  // A tie predicts 1.
  }

  // A context and its follower, under a 1 that marks their length, are their own index.
  Buffer<std::uint32_t> counts_ = Buffer<std::uint32_t>(4 << kLongestLzContext);
  std::size_t size_ = 0;
  std::uint32_t history_ = 0;
};

Tally play_dictionary(auto dictionary, ByteView data, const std::stop_token& stop) {
  Tally tally;
  for (std::size_t i = kLongestLzContext; i < data.size(); ++i) {
    if (i % kStepsAtOnce == 0 && stop.stop_requested()) break;
    tally.add(dictionary.step(data, i));
  }
  return tally;
}

}  // namespace

Estimate lz78y(const Symbols& symbols, const std::stop_token& stop) {
  const ByteView data = symbols.values;
  if (data.size() <= kLongestLzContext) return std::nullopt;
  const Tally tally = symbols.alphabet == 2 ? play_dictionary(BitDictionary{data}, data, stop)
                                            : play_dictionary(SymbolDictionary{}, data, stop);
  return tally.estimate(data.size() - kLongestLzContext - 1, symbols.alphabet);
}

}  // namespace qeep::estimators
