#pragma once

#include "pool/drbg.h"
#include "pool/pool.h"

namespace qeep {

struct MergeCounts {
  std::uint64_t requests = 0;
  std::uint64_t bytes = 0;
};

// Makes both grades of output for one thread. Small requests are served from one generated block,
// the temporal-merge cache, whose bytes are wiped as they leave.
class Generator {
 public:
  static constexpr std::size_t kCacheSize = 8 * kKiB;
  static constexpr std::size_t kReseedVolume = 16 * kMiB;

  explicit Generator(Pool& pool) : pool_{pool} {}

  // The caller has asked Pool::check_serving().
  void mixed(MutableBytes out, Instant now) noexcept;
  // SP 800-90C's XOR construction. Takes nothing if the stock is short of `out`.
  std::optional<SourceNames> full_entropy(MutableBytes out, Instant now);

  // The XOR step of full_entropy(), for bytes that have already left the pool.
  void combine(MutableBytes out, Instant now) noexcept;
  // The next output gets fresh kernel bytes, so that a copy of this machine makes another.
  void expire() { next_refresh_ = Instant::min(); }

  const MergeCounts& mixed_counts() const { return mixed_; }
  const MergeCounts& full_entropy_counts() const { return full_entropy_; }
  // Calls to the DRBG on behalf of mixed requests.
  std::uint64_t blocks_generated() const { return blocks_; }

 private:
  void refresh(Instant now) noexcept;
  // The caller wipes the bytes.
  MutableBytes take_cached(std::size_t size) noexcept;
  void generate(MutableBytes out) noexcept;

  Pool& pool_;
  Drbg drbg_;
  Secret<kCacheSize> cache_;
  std::size_t cached_ = 0;  // The unserved bytes are the cache's last.
  std::size_t since_reseed_ = 0;
  std::uint64_t generation_ = 0;
  Instant next_refresh_ = Instant::min();
  MergeCounts mixed_;
  MergeCounts full_entropy_;
  std::uint64_t blocks_ = 0;
};

}  // namespace qeep
