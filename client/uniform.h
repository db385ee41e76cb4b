// Unbiased integers from random bytes, by Lemire's method ("Fast Random Integer Generation in an
// Interval", 2019). A word of w bits is multiplied by the count n of possible values, and the
// product's high part is the value. Rejecting the words whose low part is under 2^w mod n leaves
// exactly floor(2^w / n) words for every value.
//
// The only branch on the bytes is whether a word is rejected, which says nothing of a value that
// is kept. The range is public.
#pragma once

#include <bit>

#include "base/bytes.h"
#include "base/secret_bytes.h"

namespace qeep::client {

class Uniform {
 public:
  // So many values need at most 1 MiB, which is the largest full-entropy request.
  static constexpr std::size_t kMostAtOnce = kMiB / sizeof(std::uint64_t);

  struct Candidate {
    std::uint64_t value;
    bool kept;
  };

  // From 0 to `largest`, both included. Words are short, since full entropy is scarce; four spare
  // bits, where they fit in 64, keep rejections under 1 in 16.
  explicit Uniform(std::uint64_t largest)
      : count_{Wide{largest} + 1},
        word_size_{std::min<std::size_t>(8, (std::bit_width(largest) + 4 + 7) / 8)},
        rejected_{static_cast<std::uint64_t>((Wide{1} << (8 * word_size_)) % count_)} {}

  std::size_t word_size() const noexcept { return word_size_; }

  Candidate from_word(ByteView word) const noexcept {
    std::uint64_t number = 0;
    for (const std::uint8_t byte : word) number = number << 8 | byte;
    const Wide product = number * count_;
    const std::size_t bits = 8 * word_size_;
    const std::uint64_t low = static_cast<std::uint64_t>(product) & UINT64_MAX >> (64 - bits);
    return {static_cast<std::uint64_t>(product >> bits), low >= rejected_};
  }

  // Calls draw(bytes) for no more bytes than can be used. Returns false as soon as that does.
  template <typename Draw>
  bool fill(std::span<std::uint64_t> values, const Draw& draw) const {
    while (!values.empty()) {
      SecretBytes words{std::min(values.size(), kMostAtOnce) * word_size_};
      if (!draw(MutableBytes{words})) return false;
      for (ByteView rest{words}; !rest.empty(); rest = rest.subspan(word_size_)) {
        const Candidate candidate = from_word(rest.first(word_size_));
        values.front() = candidate.value;
        if (candidate.kept) values = values.subspan(1);
      }
    }
    return true;
  }

 private:
  __extension__ using Wide = unsigned __int128;

  Wide count_;
  std::size_t word_size_;
  std::uint64_t rejected_;
};

}  // namespace qeep::client
