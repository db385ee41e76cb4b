// Multiplication by secret scalars, in constant time. scalar.h describes the comb.
#pragma once

#include <cstring>

#include "vrfd/edwards/base_tables.h"
#include "vrfd/edwards/point.h"

namespace qeep::edwards {

// Entry i sums 2^(51 t) p over the teeth t: added for the top tooth and where bit t of i is set,
// and subtracted elsewhere.
template <typename F>
std::array<Point<F>, kCombEntries> comb_points(const Point<F>& p) {
  std::array<Addend<F>, kTeeth - 1> once;
  std::array<Addend<F>, kTeeth - 1> twice;
  Point<F> tooth = p;
  for (std::size_t t = 0; t < once.size(); ++t) {
    once[t] = as_addend(tooth);
    tooth = doubled(tooth);
    twice[t] = as_addend(tooth);
    tooth = doubled(tooth, kColumns - 1);
  }
  std::array<Point<F>, kCombEntries> points;
  for (const Addend<F>& lower : once) tooth = added(tooth, lower, ~Mask<F>{});
  points[0] = tooth;
  for (std::size_t i = 1; i < kCombEntries; ++i) {
    points[i] = added(points[i & (i - 1)], twice[std::countr_zero(i)]);
  }
  return points;
}

// Reads every entry, and keeps for each lane the one at its index.
template <typename F, typename Part, std::size_t kParts>
std::array<Packed<F>, kParts> look_up(
    const std::array<std::array<Part, kParts>, kCombEntries>& table,
    const typename F::Word& index) {
  std::array<Packed<F>, kParts> found;
  if constexpr (F::kLanes == 1) {
    using Chunk = typename F::Chunk;
    constexpr std::size_t kPerPart = sizeof(Part) / sizeof(Chunk);
    std::array<Chunk, kPerPart * kParts> chunks{};
    Chunk distance = Chunk{} + static_cast<std::uint32_t>(index);
#pragma GCC unroll 4
    for (const auto& entry : table) {
      const auto mask = reinterpret_cast<Chunk>(distance == 0);
      distance -= 1;
#pragma GCC unroll 8
      for (std::size_t i = 0; i < chunks.size(); ++i) {
        Chunk chunk;
        std::memcpy(&chunk, &entry[i / kPerPart][i % kPerPart * 2], sizeof chunk);
        chunks[i] |= chunk & mask;
      }
    }
    std::memcpy(found.data(), chunks.data(), sizeof found);
  } else {
    std::array<Mask<F>, kCombEntries> masks;
    for (std::size_t i = 0; i < kCombEntries; ++i) masks[i] = equal_lanes<F>(index, i);
    for (std::size_t part = 0; part < kParts; ++part) {
      Packed<F> words{};
#pragma GCC unroll 4
      for (std::size_t i = 0; i < kCombEntries; ++i) {
#pragma GCC unroll 4
        for (std::size_t w = 0; w < 4; ++w) words[w] |= table[i][part][w] & masks[i];
      }
#pragma GCC unroll 4
      for (std::size_t w = 0; w < 4; ++w) found[part][w] = words[w];
    }
  }
  return found;
}

template <typename F, typename Table>
void add_column(Sum<F>& sum, const Table& table, const Lanes<F, CombDigits>& digits, int column) {
  const auto digit =
      by_lane<F>([&](std::size_t lane) { return std::uint64_t{digits[lane][column]}; });
  const auto entry = look_up<F>(table, digit & (kCombEntries - 1));
  add(sum, finish(sum), entry, equal_lanes<F>(digit & kCombEntries, kCombEntries));
}

template <typename F, typename Table>
Point<F> comb_times(const Table& table, const Lanes<F, CombDigits>& digits) {
  Sum<F> sum = neutral_sum<F>();
  for (int column = kColumns - 1; column >= 0; --column) {
    add_column(sum, table, digits, column);
    if (column != 0) double_in_place(sum);
  }
  return finish(sum);
}

// Multiplies one point of order L by any number of scalars. Most of the work is in making it.
template <typename F>
class Comb {
 public:
  explicit Comb(const Point<F>& p) {
    const std::array<Point<F>, kCombEntries> points = comb_points(p);
    for (std::size_t i = 0; i < kCombEntries; ++i) table_[i] = as_addend(points[i]);
  }

  Point<F> times(const Lanes<F, CombDigits>& digits) const { return comb_times<F>(table_, digits); }
  const auto& table() const { return table_; }

 private:
  std::array<Addend<F>, kCombEntries> table_;
};

template <typename F>
Point<F> base_times(const Lanes<F, CombDigits>& digits) {
  const BaseCombs& combs = base_combs();
  Sum<F> sum = neutral_sum<F>();
  for (int offset = kColumnsPerBaseComb - 1; offset >= 0; --offset) {
    for (int column = offset; column < kColumns; column += kColumnsPerBaseComb) {
      add_column(sum, combs[column / kColumnsPerBaseComb], digits, column);
    }
    if (offset != 0) double_in_place(sum);
  }
  return finish(sum);
}

}  // namespace qeep::edwards
