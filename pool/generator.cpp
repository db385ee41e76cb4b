#include "pool/generator.h"

#include <algorithm>

namespace qeep {
namespace {

// How long the cache and the state go without fresh kernel bytes. It bounds what two copies of a
// virtual machine can have in common.
constexpr auto kRefreshInterval = std::chrono::seconds{1};

}  // namespace

// Seeds are collected here, on a draw, so an idle daemon spends none.
void Generator::refresh(Instant now) noexcept {
  if (now < next_refresh_ && generation_ == pool_.generation()) return;
  pool_.collect_seeds(now);
  generation_ = pool_.generation();
  const Pool::Seed seed = pool_.next_seed();
  drbg_.reseed(seed.expose());
  wipe(cache_.expose());
  cached_ = 0;
  since_reseed_ = 0;
  next_refresh_ = now + kRefreshInterval;
}

void Generator::generate(MutableBytes out) noexcept {
  if (since_reseed_ >= kReseedVolume) {
    drbg_.reseed({});
    since_reseed_ = 0;
  }
  drbg_.generate(out);
  since_reseed_ += out.size();
}

MutableBytes Generator::take_cached(std::size_t size) noexcept {
  if (cached_ < size) {
    generate(cache_.expose());
    cached_ = kCacheSize;
  }
  return cache_.expose().last(std::exchange(cached_, cached_ - size)).first(size);
}

void Generator::mixed(MutableBytes out, Instant now) noexcept {
  refresh(now);
  const bool large = out.size() > kCacheSize / 2;
  if (large || cached_ < out.size()) ++blocks_;
  if (large) {
    generate(out);
  } else {
    const MutableBytes leaving = take_cached(out.size());
    std::copy_n(leaving.data(), leaving.size(), out.data());
    wipe(leaving);
  }
  ++mixed_.requests;
  mixed_.bytes += out.size();
}

std::optional<SourceNames> Generator::full_entropy(MutableBytes out, Instant now) {
  std::optional<SourceNames> sources = pool_.take(out, now);
  if (sources) combine(out, now);
  return sources;
}

void Generator::combine(MutableBytes out, Instant now) noexcept {
  refresh(now);
  ++full_entropy_.requests;
  full_entropy_.bytes += out.size();

  while (!out.empty()) {
    const MutableBytes mask = take_cached(std::min(out.size(), kCacheSize));
    xor_bytes(out.first(mask.size()), mask);
    wipe(mask);
    out = out.subspan(mask.size());
  }
}

}  // namespace qeep
