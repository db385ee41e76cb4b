#pragma once

#include <algorithm>
#include <array>
#include <chrono>

#include "base/bytes.h"
#include "base/secret.h"

namespace qeep::client {

// Mixed bytes fetched ahead of one thread's small reads. It does no I/O, and memory that is all
// zeros is an empty one.
class ReadAhead {
 public:
  using Time = std::chrono::nanoseconds;

  static constexpr std::size_t kSmallestFill = 256;
  static constexpr std::size_t kLargestFill = 64 * kKiB;
  static constexpr std::size_t kLargestRead = 4 * kKiB;
  // Bounds how long bytes outlive the daemon's willingness to serve them.
  static constexpr Time kLifetime = std::chrono::milliseconds{100};

  // Fills all of `out` and wipes the originals, or returns false.
  bool take(MutableBytes out, Time now) noexcept {
    if (out.size() > filled_ - used_ || !fresh(now)) return false;
    take_regardless_of_age(out);
    return true;
  }

  // Discards what is left, lets fetch(room) write new bytes, and fills `out`, of up to
  // kLargestRead bytes, from them. Returns fetch's code, which is 0 for success.
  template <typename Fetch>
  int refill_and_take(MutableBytes out, Time now, const Fetch& fetch) noexcept {
    // A fill that was used up in time doubles; one that expired shrinks to what was used.
    const std::size_t demand = fresh(now) ? 2 * filled_ : used_;
    const std::size_t size = std::clamp(std::max(demand, out.size()), kSmallestFill, kLargestFill);
    discard();
    const MutableBytes room{bytes_.data(), size};
    if (const int code = fetch(room); code != 0) {
      wipe(room);
      return code;
    }
    filled_ = size;
    filled_at_ = now;
    take_regardless_of_age(out);
    return 0;
  }

  void discard() noexcept {
    wipe(bytes_.data() + used_, filled_ - used_);
    filled_ = 0;
    used_ = 0;
  }

 private:
  bool fresh(Time now) const noexcept { return now >= filled_at_ && now - filled_at_ < kLifetime; }

  void take_regardless_of_age(MutableBytes out) noexcept {
    std::memcpy(out.data(), bytes_.data() + used_, out.size());
    wipe(bytes_.data() + used_, out.size());
    used_ += out.size();
  }

  // No initialisers: writing them would make a new mapping's pages resident.
  std::size_t filled_;
  std::size_t used_;
  Time filled_at_;
  std::array<std::uint8_t, kLargestFill> bytes_;
};

}  // namespace qeep::client
