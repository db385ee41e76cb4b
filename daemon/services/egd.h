#pragma once

#include <memory>

#include "daemon/randomness.h"
#include "daemon/server/connection.h"

namespace qeep {

// The Entropy Gathering Daemon's protocol, which QEMU's rng-egd and libgcrypt speak. It serves
// mixed bytes.
std::unique_ptr<Protocol> make_egd_protocol(EventLoop& loop, Randomness& randomness);

}  // namespace qeep
