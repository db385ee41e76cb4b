#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>
#include <span>
#include <utility>

#include "base/check.h"
#include "base/secret.h"

namespace qeep {

// A secret of any length, and a queue: bytes are added at the back and dropped from either end.
// A byte is wiped as it leaves. Converts to a span; any change invalidates earlier spans.
class SecretBytes {
 public:
  SecretBytes() = default;
  explicit SecretBytes(std::size_t zeros) { std::ranges::fill(extend(zeros), 0); }
  explicit SecretBytes(std::span<const std::uint8_t> bytes) { append(bytes); }
  SecretBytes(const SecretBytes&) = delete;
  SecretBytes& operator=(const SecretBytes&) = delete;
  SecretBytes(SecretBytes&& from) noexcept { swap(from); }
  SecretBytes& operator=(SecretBytes&& from) noexcept {
    SecretBytes{std::move(from)}.swap(*this);
    return *this;
  }
  ~SecretBytes() {
    clear();
    std::free(block_);  // Not delete, which would wipe it all again in our programs.
  }

  std::uint8_t* data() noexcept { return block_ + first_; }
  const std::uint8_t* data() const noexcept { return block_ + first_; }
  std::uint8_t* begin() noexcept { return data(); }
  const std::uint8_t* begin() const noexcept { return data(); }
  std::uint8_t* end() noexcept { return data() + size_; }
  const std::uint8_t* end() const noexcept { return data() + size_; }
  std::size_t size() const noexcept { return size_; }
  std::size_t capacity() const noexcept { return capacity_; }
  bool empty() const noexcept { return size_ == 0; }

  // Adds `count` bytes, which the caller must write, and returns them.
  std::span<std::uint8_t> extend(std::size_t count) {
    if (count > capacity_ - first_ - size_) make_room(size_ + count);
    size_ += count;
    return {end() - count, count};
  }
  // `bytes` must lie outside this object.
  void append(std::span<const std::uint8_t> bytes) {
    if (!bytes.empty()) std::memcpy(extend(bytes.size()).data(), bytes.data(), bytes.size());
  }

  void drop_front(std::size_t count) noexcept {
    QEEP_CHECK(count <= size_);
    wipe(data(), count);
    size_ -= count;
    first_ = size_ == 0 ? 0 : first_ + count;
  }
  void drop_back(std::size_t count) noexcept {
    QEEP_CHECK(count <= size_);
    size_ -= count;
    wipe(end(), count);
  }
  void clear() noexcept { drop_front(size_); }

  void swap(SecretBytes& other) noexcept {
    std::swap(block_, other.block_);
    std::swap(capacity_, other.capacity_);
    std::swap(first_, other.first_);
    std::swap(size_, other.size_);
  }

 private:
  // Doubling what is held keeps the copying linear, however the queue is used.
  // Out of line, so that extend() is small enough to be inlined.
  [[gnu::noinline]] void make_room(std::size_t needed) {
    SecretBytes larger;
    larger.capacity_ = std::max(needed, 2 * size_);
    larger.block_ = static_cast<std::uint8_t*>(std::malloc(larger.capacity_));
    if (larger.block_ == nullptr) throw std::bad_alloc{};
    larger.size_ = size_;
    std::copy_n(data(), size_, larger.block_);
    swap(larger);
  }

  std::uint8_t* block_ = nullptr;
  std::size_t capacity_ = 0;
  std::size_t first_ = 0;
  std::size_t size_ = 0;
};

}  // namespace qeep
