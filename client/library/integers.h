// Integers in a range, for libqeep.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace qeep::client {

// Signed bounds come in two's complement, in which the same sums and differences hold.
struct IntegerRange {
  std::uint64_t min, max;
  bool ordered;  // Whether min <= max, as the caller's type compares them.
};

// Of full entropy if there is a `wait`, and else mixed. Returns a code of <qeep.h>, and wipes the
// values when it fails.
int draw_integers(IntegerRange range, std::uint64_t* values, std::size_t count,
                  std::optional<std::chrono::milliseconds> wait) noexcept;

}  // namespace qeep::client
