// Simulated sources that have gone wrong, each with the min-entropy that it truly has.
#pragma once

#include <bit>
#include <cmath>
#include <random>

#include "tests/support/support.h"

namespace qeep::test {

struct Faulty {
  std::string name;
  Bytes samples;
  double entropy;  // Of a sample, on average.
};

class Faults {
 public:
  Faults(int bits, std::size_t count, std::uint64_t seed)
      : bits_{bits}, count_{count}, chance_{seed} {}

  // One value has this many bits, as a part of the sample's width.
  Faulty biased(double part) {
    const double extra = (std::exp2(-part * bits_) - even()) / (1 - even());
    return each("biased", part * bits_, [&](const Bytes&) { return happens(extra) ? 1 : fresh(); });
  }
  // Half of the samples repeat the one `lag` before.
  Faulty echo(std::size_t lag) {
    return each(fmt::format("echo at {}", lag), -std::log2(0.5 + even() / 2),
                [&](const Bytes& past) {
                  return past.size() >= lag && happens(0.5) ? past[past.size() - lag] : fresh();
                });
  }
  Faulty small_steps() {
    const unsigned steps = bits_ == 8 ? 16 : 3;
    return each(
        "small steps", bits_ == 1 ? -std::log2(0.8) : std::log2(steps), [&](const Bytes& past) {
          const unsigned step = bits_ == 1 ? unsigned{happens(0.2)}
                                           : static_cast<unsigned>(chance_() % steps) - steps / 2;
          return (past.empty() ? 0 : past.back() + step) & ((1U << bits_) - 1);
        });
  }

  // These are faults of a device's bytes, which narrower samples are unpacked from.
  Faulty stuck_bit() {
    return unpacked("stuck bit", 7, [&](std::size_t) { return chance_() | 0x10; });
  }
  Faulty doubled_bytes() {
    return unpacked("doubled bytes", 4, [&, last = 0UL](std::size_t i) mutable {
      if (i % 2 == 0) last = chance_();
      return last;
    });
  }
  Faulty interleaved_counter() {
    return unpacked("interleaved counter", 4,
                    [&](std::size_t i) { return i % 2 == 0 ? i / 2 : chance_(); });
  }
  Faulty counter(std::size_t bytes, std::uint64_t step, std::endian order = std::endian::little) {
    return unpacked(fmt::format("counter of {} bytes by {:#x}", bytes, step), 0,
                    [=, start = chance_()](std::size_t i) {
                      const std::size_t byte =
                          order == std::endian::little ? i % bytes : bytes - 1 - i % bytes;
                      return (start + i / bytes * step) >> (8 * byte);
                    });
  }

  std::vector<Faulty> one_of_each() {
    return {biased(0.5),
            biased(0.8),
            stuck_bit(),
            doubled_bytes(),
            echo(1),
            echo(37),
            echo(64),
            small_steps(),
            interleaved_counter(),
            counter(1, 1),
            counter(2, 1),
            counter(4, 0x9e3779b9),
            counter(8, 0x9e3779b97f4a7c15)};
  }

 private:
  double even() const { return std::exp2(-bits_); }
  unsigned fresh() { return static_cast<unsigned>(chance_() >> (64 - bits_)); }
  bool happens(double chance) {
    return std::ldexp(static_cast<double>(chance_() >> 11), -53) < chance;
  }

  template <typename Next>
  Faulty each(std::string name, double entropy, Next next) {
    Faulty faulty{std::move(name), {}, entropy};
    while (faulty.samples.size() < count_) {
      faulty.samples.push_back(static_cast<std::uint8_t>(next(faulty.samples)));
    }
    return faulty;
  }

  // `bits_` divides 8.
  template <typename Next>
  Faulty unpacked(std::string name, double bits_a_byte, Next byte_at) {
    Faulty faulty{std::move(name), {}, bits_a_byte * bits_ / 8};
    for (std::size_t i = 0; faulty.samples.size() < count_; ++i) {
      const auto byte = static_cast<std::uint8_t>(byte_at(i));
      for (int shift = 8 - bits_; shift >= 0; shift -= bits_) {
        faulty.samples.push_back(static_cast<std::uint8_t>(byte >> shift & ((1U << bits_) - 1)));
      }
    }
    faulty.samples.resize(count_);
    return faulty;
  }

  int bits_;
  std::size_t count_;
  std::mt19937_64 chance_;
};

inline Bytes joined(std::initializer_list<ByteView> parts) {
  Bytes all;
  for (const ByteView part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace qeep::test
