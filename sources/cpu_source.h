#pragma once

#include "sources/source.h"

namespace qeep {

// The processor's own noise source, through RDSEED. Its output is already conditioned.
class CpuSource final : public Source {
 public:
  Pulled pull(Demand demand, Moment now) override;
};

}  // namespace qeep
