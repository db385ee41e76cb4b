// The methods of io.qeep.Keys that compute. Each checks its call, and hands the work to a worker.
#pragma once

#include "daemon/keyring.h"
#include "daemon/workers/workers.h"

namespace qeep {

void serve_sign(varlink::Call& call, Workers& workers, Keyring& keyring);
void serve_verify(varlink::Call& call, Workers& workers);
void serve_encapsulate(varlink::Call& call, Workers& workers);
void serve_decapsulate(varlink::Call& call, Workers& workers, Keyring& keyring);

// OpenSSL lacks the key's type.
varlink::Answer type_unavailable(const Error& error);

}  // namespace qeep
