#pragma once

#include "daemon/randomness.h"
#include "daemon/varlink/registry.h"
#include "daemon/workers/workers.h"

namespace qeep {

// Serves io.qeep.Vrf, and puts the workers' figures on the board.
void add_vrf_service(varlink::Registry& registry, Workers& workers, Randomness& randomness,
                     StatusBoard& board);

}  // namespace qeep
