#pragma once

#include <cstdint>
#include <span>

namespace qeep {

// One word from the processor's own noise source: RDSEED, or Arm's RNDRRS. False if it keeps
// giving none. Only for where cpu_features().rdseed is set.
bool read_cpu_seed(std::span<std::uint8_t, 8> out);

}  // namespace qeep
