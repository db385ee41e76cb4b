#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>

namespace qeep {

// Queues that take turns: each pop() goes to the next key that has something waiting. Nested, it
// takes turns among users and then among a user's connections.
template <typename Queue>
class Turns {
 public:
  bool empty() const { return queues_.empty(); }

  template <typename... Rest>
  void push(std::uint64_t key, Rest&&... rest) {
    queues_[key].push(std::forward<Rest>(rest)...);
  }

  auto pop() {
    auto next = queues_.upper_bound(last_);
    if (next == queues_.end()) next = queues_.begin();
    last_ = next->first;
    auto item = next->second.pop();
    if (next->second.empty()) queues_.erase(next);
    return item;
  }

 private:
  std::map<std::uint64_t, Queue> queues_;
  std::uint64_t last_ = 0;
};

template <typename T>
class Line {
 public:
  bool empty() const { return items_.empty(); }
  void push(T item) { items_.push_back(std::move(item)); }
  T pop() {
    T item = std::move(items_.front());
    items_.pop_front();
    return item;
  }

 private:
  std::deque<T> items_;
};

// How many of `waiting` requests a worker takes when `free` workers, itself among them, have
// nothing to do. Shares are equal, but made up to whole lanes once those are the faster way.
constexpr std::size_t share_of(std::size_t waiting, std::size_t free, std::size_t lanes) {
  constexpr std::size_t kMostAtOnce = 32;  // About a millisecond of work.
  std::size_t share = (waiting + free - 1) / free;
  if (2 * share > lanes) share = (share + lanes - 1) / lanes * lanes;
  return std::min({share, waiting, kMostAtOnce});
}

}  // namespace qeep
