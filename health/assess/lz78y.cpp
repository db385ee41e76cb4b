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
      contexts_.count(path[length], data[i], IfNew::kAdd);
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
    if (settled_) {
      const std::uint32_t entry = 4 | (history_ & 3);
      return counts_[entry]++ + (history_ & 1) > counts_[entry ^ 1];
    }
    // Once both contexts of one bit and all four of two have had both followers, no longer context
    // can ever reach the count of the shortest, which then predicts alone.
    const bool hit = step_all();
    settled_ = std::find(&counts_[4], &counts_[16], 0) == &counts_[16];
    return hit;
  }

 private:
  bool step_all() {
    std::uint32_t best = 0;
    bool hit = false;
    for (std::size_t length = kLongestLzContext; length > 0; --length) {
      const std::uint32_t size = 2U << length;
      const std::uint32_t entry = size | (history_ & (size - 1));
      const std::uint32_t count = std::max(counts_[entry], counts_[entry ^ 1]);
      if (count > best) hit = counts_[entry] + (entry & 1) > counts_[entry ^ 1];  // A tie gives 1.
      best = std::max(best, count);
      if (count == 0 && size_ == kLzDictionarySize) continue;
      size_ += count == 0 ? 1 : 0;
      ++counts_[entry];
    }
    return hit;
  }

  // A context and its follower, under a 1 that marks their length, are their own index.
  Buffer<std::uint32_t> counts_ = Buffer<std::uint32_t>(4 << kLongestLzContext);
  std::size_t size_ = 0;
  std::uint32_t history_ = 0;
  bool settled_ = false;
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
