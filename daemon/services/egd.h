#pragma once

#include <memory>

#include "daemon/randomness.h"
#include "daemon/server/connection.h"

namespace qeep {

// The Entropy Gathering Daemon's protocol, which QEMU's rng-egd and libgcrypt speak. It serves
// mixed bytes.
std::unique_ptr<Protocol> make_egd_protocol(EventLoop& loop, Randomness& randomness);

// The same for QEMU alone, with some bytes sent unasked at the start. QEMU never repeats a request
// that was lost with a connection, but it takes whatever comes next as the answer.
std::unique_ptr<Protocol> make_guest_protocol(EventLoop& loop, Randomness& randomness);

}  // namespace qeep
