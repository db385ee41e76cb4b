#pragma once

#include <atomic>
#include <string>

#include "base/bytes.h"
#include "base/secret.h"

namespace qeep::client {

// Bytes for a program that may not reach the daemon once it has started. The daemon is asked for
// one seed, which threads share and children inherit. Each draw keys a generator of its own from
// that seed and the kernel, and makes no system call but getrandom and getpid.
//
// Not promised: that draws stop when the daemon does.
class KeptSeed {
 public:
  // The only contact with the daemon. If that fails, so does every draw.
  KeptSeed();

  // Returns a code of <qeep.h>, and wipes `out` when it fails.
  int draw(MutableBytes out, bool full_entropy) noexcept;

 private:
  static constexpr std::size_t kSize = 64;

  Status generate(MutableBytes out);

  Secret<kSize> seed_;
  std::string failure_;  // Why there is no seed.
  std::atomic<std::uint64_t> draws_ = 0;
};

}  // namespace qeep::client
