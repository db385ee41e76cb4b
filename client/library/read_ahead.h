#pragma once

#include "client/mixer.h"

namespace qeep::client {

// Mixed bytes made ahead of one thread's small reads, which so share the cost of replacing the
// key. Memory that is all zeros is an empty one.
class ReadAhead {
 public:
  static constexpr std::size_t kSize = 4 * kKiB;
  static constexpr std::size_t kLargestRead = kSize / 4;

  // Fills all of `out` and wipes the originals, or returns false.
  bool take(MutableBytes out, Lease::Time now) noexcept {
    if (out.size() > left_ || !lease_.covers(now)) return false;
    take_regardless_of_age(out);
    return true;
  }

  // Discards what is left, and fills `out`, of up to kLargestRead bytes, from new bytes. The rest
  // of them last as long as their seed. The other arguments are those of Mixer::fill.
  template <typename... Arguments>
  Result<StreamStatus> refill_and_take(MutableBytes out, Mixer& mixer, Arguments&... arguments) {
    wipe(bytes_.expose().last(std::exchange(left_, 0)));
    const StreamStatus status = QEEP_TRY(mixer.fill(bytes_.expose(), arguments...));
    if (status != StreamStatus::kOk) return status;
    left_ = kSize;
    lease_ = mixer.lease();
    take_regardless_of_age(out);
    return status;
  }

 private:
  void take_regardless_of_age(MutableBytes out) noexcept {
    const MutableBytes leaving = bytes_.expose().last(left_).first(out.size());
    std::memcpy(out.data(), leaving.data(), out.size());
    wipe(leaving);
    left_ -= out.size();
  }

  std::size_t left_ = 0;  // The unserved bytes are the last.
  Lease lease_;
  Secret<kSize> bytes_;
};

}  // namespace qeep::client
