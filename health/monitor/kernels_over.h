// The monitor's kernels over a type of lanes. A source defines QEEP_LANES_TARGET, the attribute of
// the instructions that they may use, and then includes this.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/secret.h"
#include "health/monitor/counts.h"

namespace qeep::monitor {

// `Lanes` has the vector types Bytes, Pairs (the same size, in 16 bits) and Half (half as many
// bytes); sum(), of all bytes; and ones(), the bits that are set in each byte, which is under 16.
template <typename Lanes>
class KernelsOver {
 public:
  static constexpr Kernels table() noexcept {
    return {count_values, count_steps, count_echoes, count_counters, join_pairs};
  }

 private:
  using Vector = Lanes::Bytes;
  using Pairs = Lanes::Pairs;
  static constexpr std::size_t kWidth = sizeof(Vector);
  // So many symbols cannot overflow a count in one byte of a vector.
  static constexpr std::size_t kPart = 2048;
  static_assert(kPart / kWidth < 256);
  // The counts that are kept in registers at once.
  static constexpr std::size_t kAbreast = 8;

  // A group is four vectors of symbols. In a mask of it, bit j of a byte stands for that byte of
  // vector j.
  static constexpr std::size_t kGroup = 4 * kWidth;
  using Masks = std::array<Vector, 16>;
  struct GroupMasks {
    Masks low;  // For each value of the low four bits, the symbols that have it.
    Masks high;
  };

  QEEP_LANES_TARGET static Vector load(const std::uint8_t* from) {
    Vector vector;
    std::memcpy(&vector, from, kWidth);
    return vector;
  }

  // 255 where they are equal, so that subtracting it counts.
  QEEP_LANES_TARGET static Vector equal(Vector a, Vector b) {
    return reinterpret_cast<Vector>(a == b);
  }

  QEEP_LANES_TARGET static Vector plane(const std::uint8_t* group, int bit) {
    Pairs mask{};
#pragma GCC unroll 4
    for (std::size_t j = 0; j < 4; ++j) {
      mask |= (reinterpret_cast<Pairs>(load(group + j * kWidth)) >> bit & 0x0101) << j;
    }
    return reinterpret_cast<Vector>(mask);
  }

  QEEP_LANES_TARGET static std::array<Vector, 4> two_bit_masks(const std::uint8_t* group, int bit) {
    const Vector low = plane(group, bit);
    const Vector high = plane(group, bit + 1);
    return {(low | high) ^ 15, low & ~high, high & ~low, low & high};
  }

  QEEP_LANES_TARGET static void four_bit_masks(const std::uint8_t* group, int bit, Masks& masks) {
    const auto low = two_bit_masks(group, bit);
    const auto high = two_bit_masks(group, bit + 2);
#pragma GCC unroll 16
    for (std::size_t value = 0; value < masks.size(); ++value) {
      masks[value] = low[value % 4] & high[value / 4];
    }
  }

  // A table indexed by the symbol would show it to the cache. Here each value is counted in turn,
  // as the symbols that have both its halves.
  QEEP_LANES_TARGET static void count_masked(std::span<const GroupMasks> groups, int bits,
                                             Histogram& values) {
    for (std::size_t first = 0; first < std::size_t{1} << bits; first += kAbreast) {
      std::array<Vector, kAbreast> counts{};
      for (const GroupMasks& group : groups) {
        const Vector high = bits > 4 ? group.high[first / 16] : ~Vector{};
#pragma GCC unroll 8
        for (std::size_t i = 0; i < kAbreast; ++i) {
          counts[i] += Lanes::ones(high & group.low[first % 16 + i]);
        }
      }
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kAbreast; ++i) values.hits[first + i] += Lanes::sum(counts[i]);
    }
  }

  QEEP_LANES_TARGET static void count_values(ByteView symbols, int bits, Histogram& values) {
    std::array<GroupMasks, kPart / kGroup> masks;  // NOLINT(*-member-init): written before use.
    Secret<kGroup> padded;
    const std::size_t most_groups = std::min(masks.size(), symbols.size() / kGroup + 1);
    values.trials += static_cast<std::uint32_t>(symbols.size());
    while (!symbols.empty()) {
      std::size_t groups = 0;
      for (; groups < masks.size() && !symbols.empty(); ++groups) {
        const std::uint8_t* group = symbols.data();
        if (symbols.size() < kGroup) {
          group = std::ranges::copy(symbols, padded.expose().data()).out - symbols.size();
          values.hits[0] -= static_cast<std::uint32_t>(kGroup - symbols.size());
        }
        four_bit_masks(group, 0, masks[groups].low);
        if (bits > 4) four_bit_masks(group, 4, masks[groups].high);
        symbols = symbols.subspan(std::min(kGroup, symbols.size()));
      }
      count_masked(std::span{masks}.first(groups), bits, values);
    }
    wipe(masks.data(), most_groups * sizeof(GroupMasks));
  }

  QEEP_LANES_TARGET static void count_steps(ByteView symbols, int bits, Histogram& steps) {
    const auto width = static_cast<std::uint8_t>((1U << bits) - 1);
    Secret<kPart / 2> room;
    while (!symbols.empty()) {
      const MutableBytes part =
          MutableBytes{room.expose()}.first(std::min(symbols.size(), kPart / 2));
      const std::uint8_t* before = symbols.data() - 1;
      std::size_t i = 0;
      for (; i + kWidth <= part.size(); i += kWidth) {
        const Vector step = (load(&symbols[i]) - load(before + i)) & width;
        std::memcpy(&part[i], &step, kWidth);
      }
      for (; i < part.size(); ++i) part[i] = (symbols[i] - before[i]) & width;
      count_values(part, bits, steps);
      symbols = symbols.subspan(part.size());
    }
  }

  // The first symbols, up to kPart, that fill whole vectors.
  static ByteView take_part(ByteView& symbols) {
    const std::size_t size = std::min(symbols.size() / kWidth * kWidth, kPart);
    return std::exchange(symbols, symbols.subspan(size)).first(size);
  }

  QEEP_LANES_TARGET static void count_echoes(ByteView symbols, Echoes& echoes) {
    echoes.trials += static_cast<std::uint32_t>(symbols.size());
    for (ByteView part = take_part(symbols); !part.empty(); part = take_part(symbols)) {
      for (std::size_t first = 0; first < kLongestEcho; first += kAbreast) {
        std::array<Vector, kAbreast> counts{};
        for (const auto* at = part.data(); at < part.data() + part.size(); at += kWidth) {
          const Vector now = load(at);
#pragma GCC unroll 8
          for (std::size_t i = 0; i < kAbreast; ++i) {
            counts[i] -= equal(now, load(at - first - i - 1));
          }
        }
#pragma GCC unroll 8
        for (std::size_t i = 0; i < kAbreast; ++i) echoes.hits[first + i] += Lanes::sum(counts[i]);
      }
    }
    for (const std::uint8_t& symbol : symbols) {
      for (std::size_t i = 0; i < kLongestEcho; ++i) {
        echoes.hits[i] += static_cast<std::uint32_t>(symbol == *(&symbol - i - 1));
      }
    }
  }

  QEEP_LANES_TARGET static void count_counters(ByteView symbols, int bits, Counters& counters) {
    const auto width = static_cast<std::uint8_t>((1U << bits) - 1);
    counters.trials += static_cast<std::uint32_t>(symbols.size());
    for (ByteView part = take_part(symbols); !part.empty(); part = take_part(symbols)) {
      std::array<Vector, kCounterLags.size()> counts{};
      for (const auto* at = part.data(); at < part.data() + part.size(); at += kWidth) {
        const Vector now = load(at);
#pragma GCC unroll 12
        for (std::size_t i = 0; i < counts.size(); ++i) {
          const Vector last = load(at - kCounterLags[i]);
          counts[i] -= equal(now, (last + last - load(at - 2 * kCounterLags[i])) & width);
        }
      }
#pragma GCC unroll 12
      for (std::size_t i = 0; i < counts.size(); ++i) counters.hits[i] += Lanes::sum(counts[i]);
    }
    for (const std::uint8_t& symbol : symbols) {
      for (std::size_t i = 0; i < kCounterLags.size(); ++i) {
        const int guess = 2 * *(&symbol - kCounterLags[i]) - *(&symbol - 2 * kCounterLags[i]);
        counters.hits[i] += static_cast<std::uint32_t>(symbol == (guess & width));
      }
    }
  }

  QEEP_LANES_TARGET static void join_pairs(const std::uint8_t* symbols, int bits, Order order,
                                           MutableBytes joined) {
    static_assert(std::endian::native == std::endian::little);
    const int first_shift = order == Order::kHighFirst ? bits : 0;
    const int second_shift = bits - first_shift;
    std::size_t i = 0;
    for (; i + kWidth / 2 <= joined.size(); i += kWidth / 2) {
      const auto pairs = reinterpret_cast<Pairs>(load(symbols + 2 * i));
      const Pairs both = (pairs & 0xff) << first_shift | (pairs >> 8) << second_shift;
      const auto bytes = __builtin_convertvector(both, typename Lanes::Half);
      std::memcpy(&joined[i], &bytes, sizeof bytes);
    }
    for (; i < joined.size(); ++i) {
      joined[i] = static_cast<std::uint8_t>(symbols[2 * i] << first_shift | symbols[2 * i + 1]
                                                                                << second_shift);
    }
  }
};

}  // namespace qeep::monitor

#undef QEEP_LANES_TARGET
