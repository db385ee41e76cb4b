// Counts which symbols follow which contexts, in flat tables.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "health/assess/buffer.h"

namespace qeep::estimators {

enum class IfNew : std::uint8_t { kSkip, kAdd };

// Maps a number under 2^24 and a symbol to a value, which is 0 until it is set.
class PairMap {
 public:
  std::uint32_t get(std::uint32_t number, std::uint8_t symbol) const {
    return slots_[find(key_of(number, symbol))].value;
  }
  void prefetch(std::uint32_t number, std::uint8_t symbol) const {
    __builtin_prefetch(&slots_[home_of(key_of(number, symbol))]);
  }
  // The caller must leave the value above 0. A pair that is skipped gives null.
  std::uint32_t* edit(std::uint32_t number, std::uint8_t symbol, IfNew if_new) {
    const std::uint32_t key = key_of(number, symbol);
    Slot* slot = &slots_[find(key)];
    if (slot->value != 0) return &slot->value;
    if (if_new == IfNew::kSkip) return nullptr;
    if (++used_ > slots_.size() / 2) {
      grow();
      slot = &slots_[find(key)];
    }
    slot->key = key;
    return &slot->value;
  }

 private:
  struct Slot {
    std::uint32_t key = 0;
    std::uint32_t value = 0;
  };

  static std::uint32_t key_of(std::uint32_t number, std::uint8_t symbol) {
    return number << 8 | symbol;
  }

  std::size_t home_of(std::uint32_t key) const { return key * 0x9e3779b97f4a7c15 >> shift_; }

  std::size_t find(std::uint32_t key) const {
    std::size_t i = home_of(key);
    while (slots_[i].value != 0 && slots_[i].key != key) i = (i + 1) & (slots_.size() - 1);
    return i;
  }

  void grow() {
    const Buffer<Slot> old = std::exchange(slots_, Buffer<Slot>(2 * slots_.size()));
    --shift_;
    for (const Slot& slot : old) {
      if (slot.value != 0) slots_[find(slot.key)] = slot;
    }
  }

  int shift_ = 64 - 8;
  Buffer<Slot> slots_ = Buffer<Slot>(256);
  std::size_t used_ = 0;
};

// A context is known by a number from 1 up. It is a shorter context with one older symbol before
// it.
class Contexts {
 public:
  static constexpr std::uint32_t kNone = 0;
  static constexpr std::uint32_t kEmpty = (1 << 24) - 1;  // The context of no symbols.

  struct Followers {
    std::uint32_t best_count = 0;
    std::uint32_t first_count = 0;
    std::uint8_t best = 0;   // The commonest; of several, the greatest.
    std::uint8_t first = 0;  // Most long contexts have only one, which is counted here.
  };

  std::uint32_t find(std::uint32_t shorter, std::uint8_t older) const {
    return numbers_.get(shorter, older);
  }
  void prefetch(std::uint32_t shorter, std::uint8_t older) const {
    numbers_.prefetch(shorter, older);
  }
  std::uint32_t add(std::uint32_t shorter, std::uint8_t older) {
    followers_.emplace_back();
    const auto context = static_cast<std::uint32_t>(followers_.size());
    *numbers_.edit(shorter, older, IfNew::kAdd) = context;
    return context;
  }
  const Followers& followers(std::uint32_t context) const { return followers_[context - 1]; }

  // Counts `symbol` after `context`. Returns whether it was added there.
  bool count(std::uint32_t context, std::uint8_t symbol, IfNew if_new) {
    Followers& followers = followers_[context - 1];
    if (followers.first_count == 0) followers.first = symbol;
    std::uint32_t* count =
        symbol == followers.first ? &followers.first_count : counts_.edit(context, symbol, if_new);
    if (count == nullptr) return false;
    if (std::pair{++*count, symbol} > std::pair{followers.best_count, followers.best}) {
      followers.best_count = *count;
      followers.best = symbol;
    }
    return *count == 1;
  }

 private:
  PairMap numbers_;
  PairMap counts_;
  Buffer<Followers> followers_;
};

}  // namespace qeep::estimators
