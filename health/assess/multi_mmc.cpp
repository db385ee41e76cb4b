// The MultiMMC predictor: section 6.3.9. As in NIST's tool, a step where the winner has no
// prediction does not end a run.
#include "health/assess/contexts.h"
#include "health/assess/scoreboard.h"

namespace qeep::estimators {
namespace {

constexpr std::size_t kMmcOrders = 16;
constexpr std::size_t kMostMmcEntries = 100'000;  // Pairs of context and follower, in each order.

// Each order takes 64 steps in turn, so that its lookups overlap in time.
class SymbolModels {
 public:
  void guess(ByteView data, std::size_t first, std::size_t end, std::span<Guesses> guesses) {
    std::array<std::uint32_t, kStepsAtOnce> contexts{};
    contexts.fill(Contexts::kEmpty);
    bool any_known = true;
    for (std::size_t order = 1; order <= kMmcOrders; ++order) {
      Model& model = models_[order - 1];
      Guesses guess{.silent = ~std::uint64_t{0}};
      if (any_known || model.entries < kMostMmcEntries) {
        for (std::size_t i = std::max(first, order); i < end; ++i) {
          model.step(contexts[i - first], data[i - order], data[i], i - first, guess);
        }
      }
      any_known = ~guess.silent != 0;
      guesses[order - 1] = guess;
    }
  }

 private:
  struct Model {
    Contexts contexts;
    std::size_t entries = 0;

    // Lengthens `context`, predicts from it, and learns the `symbol` that came.
    void step(std::uint32_t& context, std::uint8_t older, std::uint8_t symbol, std::size_t bit,
              Guesses& guess) {
      const bool has_room = entries < kMostMmcEntries;
      const std::uint32_t shorter = context;
      if (shorter == Contexts::kNone) {
        entries += has_room ? 1 : 0;  // An entry that no prediction can reach.
        return;
      }
      context = contexts.find(shorter, older);
      if (context != Contexts::kNone) {
        guess.silent ^= std::uint64_t{1} << bit;
        guess.hits |= static_cast<std::uint64_t>(contexts.followers(context).best == symbol) << bit;
      } else if (has_room) {
        context = contexts.add(shorter, older);
      } else {
        return;
      }
      if (contexts.count(context, symbol, has_room)) ++entries;
    }
  };

  std::array<Model, kMmcOrders> models_;
};

// For bits, a context and its follower are their own index.
class BitModels {
 public:
  void guess(ByteView data, std::size_t first, std::size_t end, std::span<Guesses> guesses) {
    std::array<std::uint32_t, kStepsAtOnce> recent{};  // At each step, with its own bit lowest.
    for (std::size_t i = first; i < end; ++i) {
      recent[i - first] = history_ = history_ << 1 | data[i];
    }
    for (std::size_t order = 1; order <= kMmcOrders; ++order) {
      const std::size_t begin = std::max(first, order) - first;
      guesses[order - 1] = guess_order(order, recent, begin, end - first);
    }
  }

 private:
  Guesses guess_order(std::size_t order, std::span<const std::uint32_t> recent, std::size_t begin,
                      std::size_t end) {
    if (begin >= end) return {.silent = ~std::uint64_t{0}};
    const std::uint32_t size = 2U << order;
    std::uint32_t* counts = &counts_[size];
    std::uint64_t right = 0;
    std::uint64_t silent = ~(~std::uint64_t{0} >> (64 - (end - begin)) << begin);
    for (std::size_t step = begin; step < end; ++step) {
      const std::uint32_t entry = recent[step] & (size - 1);
      const std::uint32_t same = counts[entry];
      const std::uint32_t other = counts[entry ^ 1];
      right |= static_cast<std::uint64_t>(same + (entry & 1) > other) << step;  // A tie predicts 1.
      if (same == 0) [[unlikely]] {
        silent |= static_cast<std::uint64_t>(other == 0) << step;
        if (entries_[order - 1] == kMostMmcEntries) continue;
        ++entries_[order - 1];
      }
      counts[entry] = same + 1;
    }
    return {right & ~silent, silent};
  }

  Buffer<std::uint32_t> counts_ = Buffer<std::uint32_t>(4 << kMmcOrders);
  std::array<std::size_t, kMmcOrders> entries_{};
  std::uint32_t history_ = 0;
};

template <typename Models>
Tally play_models(ByteView data, const std::stop_token& stop) {
  Models models;
  std::array<Guesses, kMmcOrders> guesses;
  Scoreboard board{kMmcOrders};
  for (std::size_t first = 0; first < data.size() && !stop.stop_requested();
       first += kStepsAtOnce) {
    models.guess(data, first, std::min(first + kStepsAtOnce, data.size()), guesses);
    board.play(guesses);
  }
  return board.tally();
}

}  // namespace

Estimate multi_mmc(const Symbols& symbols, const std::stop_token& stop) {
  const Tally tally = symbols.alphabet == 2 ? play_models<BitModels>(symbols.values, stop)
                                            : play_models<SymbolModels>(symbols.values, stop);
  return tally.estimate(symbols.values.size() - 2, symbols.alphabet);
}

}  // namespace qeep::estimators
