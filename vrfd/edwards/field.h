// What the curve code asks of a field F, and what follows from that for every field.
//
// An F holds F::kLanes independent elements modulo p. An F::Word holds 64 bits for each lane; as
// a mask, each lane of it is all ones or zero. Everything takes constant time. A field of one lane
// also names F::Chunk, the widest vector of 32-bit numbers in which it may read a table.
//
// Sums are not carried, so each value has a magnitude that the formulas must respect:
//   a * b           a at most 8, b at most 3; gives 1
//   a.squared()     a at most 3; gives 1
//   a + b, a - b    b is 1; gives a + 1 and a + 2
//   a.narrowed()    a at most 8; gives 2
//   a.pack()        a at most 8; gives four words, which are below 2^255 + 2^230 if a is 1
//   F::unpack(w)    gives 1 if w is below 2^255 + 2^230, else 2. So values pass between fields.
// A test runs the whole VRF on a field that counts magnitudes, and z3 proves that within them no
// field's limbs overflow.
//
// This header and those built on it hold only templates over F, because avx2.h and ifma.h compile
// them for their processors: anything else in them could be picked by the linker for every caller.
#pragma once

#include <utility>

#include "vrfd/edwards/words.h"

namespace qeep::edwards {

template <typename F, typename T>
using Lanes = std::array<T, F::kLanes>;
template <typename F>
using Mask = typename F::Word;
template <typename F>
using Packed = std::array<typename F::Word, 4>;

template <typename F, typename Function, std::size_t... kLane>
[[gnu::always_inline]] inline typename F::Word by_lane(const Function& value_of,
                                                       std::index_sequence<kLane...> /*lanes*/) {
  return typename F::Word{value_of(kLane)...};
}

// The word whose lane i is value_of(i).
template <typename F, typename Function>
[[gnu::always_inline]] inline typename F::Word by_lane(const Function& value_of) {
  if constexpr (F::kLanes == 1) {
    return value_of(0);
  } else {
    return by_lane<F>(value_of, std::make_index_sequence<F::kLanes>{});
  }
}

// A plain number counts as the same in every lane.
template <typename F, typename Word>
std::uint64_t lane_of(const Word& word, std::size_t lane) {
  if constexpr (sizeof(Word) == sizeof(std::uint64_t)) {
    return word;
  } else {
    return word[lane];
  }
}

template <typename F>
Mask<F> equal_lanes(const typename F::Word& word, std::uint64_t value) {
  if constexpr (F::kLanes == 1) {
    return equal_mask(word, value);
  } else {
    return reinterpret_cast<Mask<F>>(word == value);
  }
}

template <typename F>
F constant(const Words& words) {
  const typename F::Word zero{};
  return F::unpack({zero + words[0], zero + words[1], zero + words[2], zero + words[3]});
}

template <typename F>
F load(const Lanes<F, Words>& values) {
  Packed<F> packed;
  for (std::size_t w = 0; w < 4; ++w) {
    packed[w] = by_lane<F>([&](std::size_t lane) { return values[lane][w]; });
  }
  return F::unpack(packed);
}

template <typename F>
Lanes<F, Words> store(const F& value) {
  const Packed<F> packed = value.pack();
  Lanes<F, Words> values;
  for (std::size_t lane = 0; lane < F::kLanes; ++lane) {
    for (std::size_t w = 0; w < 4; ++w) values[lane][w] = lane_of<F>(packed[w], lane);
  }
  return values;
}

template <typename F>
Mask<F> is_zero(const F& value) {
  const Lanes<F, Words> values = store(value);
  return by_lane<F>([&](std::size_t lane) {
    const Words w = canonical(values[lane]);
    return equal_mask(w[0] | w[1] | w[2] | w[3], 0);
  });
}

template <typename F>
Mask<F> is_odd(const F& value) {
  const Lanes<F, Words> values = store(value);
  return by_lane<F>([&](std::size_t lane) { return opaque(-(canonical(values[lane])[0] & 1)); });
}

// Takes magnitude 1 and gives 2.
template <typename F>
[[gnu::always_inline]] inline F negated_if(const Mask<F>& mask, const F& value) {
  return F::select(mask, F{} - value, value);
}

// value^(2^count) * factor.
template <typename F>
[[gnu::noinline]] F square_and_multiply(const F& value, int count, const F& factor) {
  F power = value;
  for (; count > 1; count -= 2) power = power.squared().squared();
  return (count == 1 ? power.squared() : power) * factor;
}

// a^((p - 5) / 8), which is nearly all the work of a root.
template <typename F>
F root_power(const F& a) {
  // onesN is a^(2^N - 1), and (p - 5) / 8 = 4 (2^250 - 1) + 1.
  const F ones2 = square_and_multiply(a, 1, a);
  const F ones5 = square_and_multiply(square_and_multiply(ones2, 2, ones2), 1, a);
  const F ones10 = square_and_multiply(ones5, 5, ones5);
  const F ones25 = square_and_multiply(square_and_multiply(ones10, 10, ones10), 5, ones5);
  const F ones50 = square_and_multiply(ones25, 25, ones25);
  const F ones125 = square_and_multiply(square_and_multiply(ones50, 50, ones50), 25, ones25);
  return square_and_multiply(square_and_multiply(ones125, 125, ones125), 2, a);
}

template <typename F>
struct InverseRoot {
  F root;              // a root^2 is 1 for a square, i for any other a, and root is 0 for 0.
  Mask<F> not_square;  // 0 counts as a square.
};

// `root` is root_power(a).
template <typename F>
InverseRoot<F> inverse_root(const F& a, const F& root) {
  const F i = constant<F>(kI);
  const F unit = square_and_multiply(root, 1, a);  // One of 1, -1, i and -i.
  const Mask<F> minus_i = is_zero(unit + i);
  const Mask<F> turn = is_zero(unit + constant<F>({1})) | minus_i;
  return {F::select(turn, root * i, root), is_zero(unit - i) | minus_i};
}

}  // namespace qeep::edwards
