#pragma once

#include "daemon/varlink/registry.h"
#include "daemon/workers/workers.h"

namespace qeep {

// Serves the methods of io.qeep.Keys that compute. Each checks its call, and hands the work to a
// worker.
void add_key_use_service(varlink::Registry& registry, Workers& workers);

}  // namespace qeep
