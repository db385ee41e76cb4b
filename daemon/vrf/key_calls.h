// The methods of io.qeep.Keys that compute. Each checks its call, and hands the work to a worker.
#pragma once

#include "daemon/vrf/keyring.h"
#include "daemon/vrf/workers.h"

namespace qeep {

void serve_sign(varlink::Call& call, VrfWorkers& workers, Keyring& keyring);
void serve_verify(varlink::Call& call, VrfWorkers& workers);
void serve_encapsulate(varlink::Call& call, VrfWorkers& workers);
void serve_decapsulate(varlink::Call& call, VrfWorkers& workers, Keyring& keyring);

// OpenSSL lacks the key's type.
varlink::Answer type_unavailable(const Error& error);

}  // namespace qeep
