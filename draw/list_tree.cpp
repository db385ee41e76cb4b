#include "draw/list_tree.h"

#include <algorithm>

#include "draw/hasher.h"

namespace qeep::draw {
namespace {

class TreeBuilder {
 public:
  TreeBuilder(const Entrants& list, Picks picks) : list_{list}, picks_{std::move(picks)} {
    std::ranges::sort(picks_);
  }

  ListTree build() && {
    const Branch root = branch(0, list_.size(), true);
    return {root, std::move(unpicked_)};
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): it halves `count`, so it goes 25 deep at most.
  Branch branch(std::size_t first, std::size_t count, bool parent_has_pick) {
    const bool has_pick = passed_ < picks_.size() && picks_[passed_] < first + count;
    Branch made;
    if (count == 1) {
      made = leaf(first);
      passed_ += has_pick ? 1 : 0;
    } else {
      const Branch left = branch(first, count / 2, has_pick);
      made = join(left, branch(first + count / 2, count - count / 2, has_pick));
    }
    if (parent_has_pick && !has_pick) unpicked_.push_back(made);
    return made;
  }

  Branch leaf(std::size_t index) {
    const std::uint64_t weight = list_.weights()[index];
    return hashed(weight,
                  {bytes_of("qeep-draw-leaf"), big_endian(weight), bytes_of(list_.name(index))});
  }

  Branch join(const Branch& left, const Branch& right) {
    return hashed(left.weight + right.weight,
                  {bytes_of("qeep-draw-node"), left.hash, big_endian(left.weight), right.hash,
                   big_endian(right.weight)});
  }

  Branch hashed(std::uint64_t weight, std::initializer_list<ByteView> parts) {
    Branch made{.weight = weight};
    std::copy_n(sha512_.of(parts).begin(), made.hash.size(), made.hash.begin());
    return made;
  }

  const Entrants& list_;
  Picks picks_;
  std::size_t passed_ = 0;  // How many picks lie to the left of the walk.
  std::vector<Branch> unpicked_;
  Hasher sha512_;
};

}  // namespace

ListTree tree_of(const Entrants& list, const Picks& picks) {
  return TreeBuilder{list, picks}.build();
}

}  // namespace qeep::draw
