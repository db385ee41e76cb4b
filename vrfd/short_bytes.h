#pragma once

#include <algorithm>
#include <array>

#include "base/bytes.h"

namespace qeep {

// Up to N bytes, held in place. Converts to a ByteView.
template <std::size_t N>
class ShortBytes {
 public:
  ShortBytes() = default;
  explicit ShortBytes(ByteView bytes) { append(bytes); }

  void append(ByteView bytes) {
    QEEP_CHECK(bytes.size() <= N - size_);
    std::ranges::copy(bytes, bytes_.begin() + size_);
    size_ += bytes.size();
  }

  const std::uint8_t* data() const { return bytes_.data(); }
  std::size_t size() const { return size_; }
  const std::uint8_t* begin() const { return data(); }
  const std::uint8_t* end() const { return data() + size_; }
  bool operator==(const ShortBytes&) const = default;

 private:
  std::array<std::uint8_t, N> bytes_{};
  std::size_t size_ = 0;
};

}  // namespace qeep
