#pragma once

#include "daemon/feeds/feeds.h"
#include "daemon/services/status_board.h"
#include "daemon/varlink/registry.h"

namespace qeep {

// Applies the configuration file anew, and gives its warnings.
using Reload = std::function<Result<std::vector<std::string>>()>;

// Serves io.qeep.Sources, and puts the sources' figures on the board.
void add_sources_service(varlink::Registry& registry, EventLoop& loop, Feeds& feeds,
                         StatusBoard& board, const Reload& reload);

}  // namespace qeep
