#pragma once

#include <memory>

#include "daemon/varlink/registry.h"

namespace qeep::varlink {

// Cuts a connection's input into messages and hands them to `registry`, which outlives it.
std::unique_ptr<Protocol> make_protocol(const Registry& registry);

}  // namespace qeep::varlink
