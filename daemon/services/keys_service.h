#pragma once

#include "daemon/randomness.h"
#include "daemon/varlink/registry.h"
#include "daemon/vrf/keyring.h"
#include "daemon/vrf/workers.h"

namespace qeep {

// Serves io.qeep.Keys.
void add_keys_service(varlink::Registry& registry, VrfWorkers& workers, Keyring& keyring,
                      Randomness& randomness);

}  // namespace qeep
