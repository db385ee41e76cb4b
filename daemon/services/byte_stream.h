#pragma once

#include <memory>

#include "daemon/access.h"
#include "daemon/randomness.h"
#include "daemon/server/connection.h"

namespace qeep {

// The binary protocol that follows OpenStream. Full-entropy requests wait for up to `patience`.
std::unique_ptr<Protocol> make_byte_stream(Randomness& randomness, const Access& access,
                                           Duration patience);

}  // namespace qeep
