#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

namespace qeep::gateway {

// The connections on which no client has shown itself yet, by their rising numbers. When there are
// too many, the origin that has the most loses its oldest, so a flood displaces only itself.
class Strangers {
 public:
  void add(const std::string& origin, std::uint64_t number) {
    size_ += by_origin_[origin].insert(number).second ? 1 : 0;
  }
  void remove(const std::string& origin, std::uint64_t number) {
    const auto found = by_origin_.find(origin);
    if (found == by_origin_.end()) return;
    size_ -= found->second.erase(number);
    if (found->second.empty()) by_origin_.erase(found);
  }

  std::size_t size() const { return size_; }
  // The oldest connection of the origin that has the most; between equals, the older. There must
  // be a connection.
  std::uint64_t first_to_go() const {
    const std::set<std::uint64_t>* worst = &by_origin_.begin()->second;
    for (const auto& [origin, numbers] : by_origin_) {
      if (std::pair{numbers.size(), *worst->begin()} > std::pair{worst->size(), *numbers.begin()}) {
        worst = &numbers;
      }
    }
    return *worst->begin();
  }

 private:
  std::map<std::string, std::set<std::uint64_t>> by_origin_;
  std::size_t size_ = 0;
};

}  // namespace qeep::gateway
