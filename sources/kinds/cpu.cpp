// The kind "cpu": the processor's own noise source, through RDSEED or RNDRRS. Its output is
// already conditioned.
#include <algorithm>

#include "base/bytes.h"
#include "base/cpu.h"
#include "base/cpu_seed.h"
#include "sources/kind.h"

namespace qeep {
namespace {

class CpuSource final : public Source {
 public:
  Pulled pull(Demand demand, Moment now) override;
};

Pulled CpuSource::pull(Demand demand, Moment /*now*/) {
  if (!cpu_features().rdseed) {
    return Stall{Stall::Kind::kRefused,
                 "this processor has neither RDSEED nor RNDRRS; remove the source"};
  }
  constexpr std::size_t kWord = 8;
  Delivery delivery;
  while (delivery.samples.size() < std::min(demand.samples, 64 * kKiB)) {
    if (!read_cpu_seed(delivery.samples.extend(kWord).first<kWord>())) {
      delivery.samples.drop_back(kWord);
      break;
    }
  }
  if (!delivery.samples.empty()) return delivery;
  return Stall{Stall::Kind::kUnreachable,
               "the processor's generator returns no data; if this continues, update the firmware"};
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
