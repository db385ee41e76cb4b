// A list's hash is the root of a Merkle tree whose nodes also add up the weights. So the picks and
// the branches between them prove a result to someone who does not hold the list.
#pragma once

#include <array>

#include "draw/list.h"
#include "draw/picks.h"

namespace qeep::draw {

struct Branch {
  std::array<std::uint8_t, 32> hash{};
  std::uint64_t weight = 0;
  bool operator==(const Branch&) const = default;
};

struct ListTree {
  Branch root;
  std::vector<Branch> unpicked;  // The largest branches that hold no pick, from left to right.
};

ListTree tree_of(const Entrants& list, const Picks& picks = {});

}  // namespace qeep::draw
