// Secret and SecretBytes wipe what they held. They do not lock it: the daemon locks its whole
// address space, which also covers stacks and OpenSSL's key schedules.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>

namespace qeep {

inline void wipe(void* data, std::size_t size) noexcept {
  if (size != 0) explicit_bzero(data, size);
}
inline void wipe(std::span<std::uint8_t> bytes) noexcept { wipe(bytes.data(), bytes.size()); }

// A secret has one owner, and moving it leaves no copy behind.
template <std::size_t N>
class Secret {
 public:
  Secret() = default;
  Secret(const Secret&) = delete;
  Secret& operator=(const Secret&) = delete;
  Secret(Secret&& from) noexcept : bytes_{from.bytes_} { wipe(from.bytes_); }
  Secret& operator=(Secret&& from) noexcept {
    if (this != &from) {
      bytes_ = from.bytes_;
      wipe(from.bytes_);
    }
    return *this;
  }
  ~Secret() { wipe(bytes_); }

  // Search for this name to audit every use.
  std::span<std::uint8_t, N> expose() & noexcept { return bytes_; }
  std::span<const std::uint8_t, N> expose() const& noexcept { return bytes_; }

 private:
  std::array<std::uint8_t, N> bytes_{};
};

}  // namespace qeep
