// The kind "cpu": the processor's own noise source, through RDSEED. Its output is already
// conditioned.
#include <algorithm>

#include "base/bytes.h"
#include "base/cpu.h"
#include "sources/kind.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace qeep {
namespace {

#if defined(__x86_64__)
// The 64-bit form only: on some AMD processors the narrower ones return 0 as a success.
__attribute__((target("rdseed"))) bool read_seed_word(MutableBytes out) {
  constexpr int kTries = 1000;  // It fails whenever the cores drain it faster than it fills.
  unsigned long long word = 0;
  for (int i = 0; i < kTries; ++i) {
    if (_rdseed64_step(&word) == 1) {
      std::memcpy(out.data(), &word, sizeof word);
      wipe(&word, sizeof word);
      return true;
    }
    _mm_pause();
  }
  return false;
}
#else
bool read_seed_word(MutableBytes /*out*/) { return false; }
#endif

class CpuSource final : public Source {
 public:
  Pulled pull(Demand demand, Moment now) override;
};

Pulled CpuSource::pull(Demand demand, Moment /*now*/) {
  if (!cpu_features().rdseed) {
    return Stall{Stall::Kind::kRefused, "this processor has no RDSEED; remove the source"};
  }
  constexpr std::size_t kWord = 8;
  Delivery delivery;
  while (delivery.samples.size() < std::min(demand.samples, 64 * kKiB)) {
    if (!read_seed_word(delivery.samples.extend(kWord))) {
      delivery.samples.drop_back(kWord);
      break;
    }
  }
  if (!delivery.samples.empty()) return delivery;
  return Stall{Stall::Kind::kUnreachable,
               "RDSEED gives nothing; update the firmware if this lasts"};
}

struct CpuSettings {
  static std::unique_ptr<Source> open(const SourceContext& /*context*/) {
    return std::make_unique<CpuSource>();
  }
  bool operator==(const CpuSettings&) const = default;
};

Result<SourceSettings> read_cpu_settings(const TableReader& /*table*/) { return cpu_settings(); }

}  // namespace

SourceSettings cpu_settings() { return SourceSettings::of(CpuSettings{}); }

SourceKind cpu_kind() { return {.name = "cpu", .read = read_cpu_settings}; }

}  // namespace qeep
