#pragma once

#include "daemon/randomness.h"
#include "daemon/varlink/registry.h"
#include "daemon/vrf/keyring.h"
#include "daemon/vrf/workers.h"

namespace qeep {

// Serves io.qeep.Vrf, and puts the workers' figures on the board.
void add_vrf_service(varlink::Registry& registry, VrfWorkers& workers, Keyring& keyring,
                     Randomness& randomness, StatusBoard& board);

}  // namespace qeep
