#pragma once

#include "daemon/configurator.h"
#include "daemon/varlink/registry.h"

namespace qeep {

// Serves io.qeep.Sources, and puts the sources' figures on the board.
void add_sources_service(varlink::Registry& registry, EventLoop& loop, Feeds& feeds,
                         Configurator& configurator, StatusBoard& board);

}  // namespace qeep
