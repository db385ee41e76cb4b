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
          model.contexts.prefetch(contexts[i - first], data[i - order]);
        }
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
      if (contexts.count(context, symbol, has_room ? IfNew::kAdd : IfNew::kSkip)) ++entries;
    }
  };

  std::array<Model, kMmcOrders> models_;
};

// For bits, a context under a 1 that marks its length is its own index. Its state is four times the
// excess of ones after it over zeros, plus a flag for each of the two that has an entry.
class BitModels {
 public:
  void guess(ByteView data, std::size_t first, std::size_t end, std::span<Guesses> guesses) {
    std::uint64_t ones = 0;
    for (std::size_t i = first; i < end; ++i) ones |= std::uint64_t{data[i]} << (i - first);
    for (std::size_t order = 1; order <= kMmcOrders; ++order) {
      const std::size_t begin = std::min(std::max(first, order), end) - first;
      guesses[order - 1] = guess_order(order, ones, begin, end - first);
    }
    for (std::size_t i = first; i < end; ++i) history_ = history_ << 1 | data[i];
  }

 private:
  // The history stays in a register: a step whose address came from memory would wait for the
  // last step's store.
  Guesses guess_order(std::size_t order, std::uint64_t ones, std::size_t begin, std::size_t end) {
    constexpr std::uint64_t kTop = std::uint64_t{1} << 63;
    const std::uint32_t mask = (1U << order) - 1;
    std::int32_t* states = &states_[mask + 1];
    std::uint32_t history = history_;
    std::uint64_t coming = ones;
    std::uint64_t zeros = 0;  // The predictions of 0. A tie predicts 1.
    std::uint64_t silent = ~(~std::uint64_t{0} >> (64 - end) >> begin << begin);
    for (std::size_t step = 0; step < begin; ++step, coming >>= 1) {
      history = history << 1 | (coming & 1);
    }
#pragma GCC unroll 4
    for (std::size_t step = begin; step < end; ++step, coming >>= 1) {
      const auto bit = static_cast<std::int32_t>(coming & 1);
      std::int32_t& state = states[history & mask];
      history = 2 * history + bit;
      zeros = zeros >> 1 | (std::int64_t{state} & kTop);
      if ((state & (1 + bit)) == 0) [[unlikely]] {
        silent |= static_cast<std::uint64_t>(state == 0) << step;
        if (entries_[order - 1] == kMostMmcEntries) continue;
        ++entries_[order - 1];
        state |= 1 + bit;
      }
      state += 8 * bit - 4;
    }
    return {(zeros >> (64 - end) ^ ones) & ~silent, silent};
  }

  Buffer<std::int32_t> states_ = Buffer<std::int32_t>(2 << kMmcOrders);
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
