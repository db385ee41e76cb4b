#pragma once

#include "daemon/keyring.h"
#include "daemon/randomness.h"
#include "daemon/varlink/registry.h"
#include "daemon/workers/workers.h"

namespace qeep {

// Serves io.qeep.Keys.
void add_keys_service(varlink::Registry& registry, Workers& workers, Keyring& keyring,
                      Randomness& randomness);

}  // namespace qeep
