// qeepd, wired together.
//
// The main thread runs the loop: sockets, the generator and the waiting requests. Each source has
// a thread that fills the pool. Whatever else could take long runs on other threads and posts its
// answer to the loop, so the loop never waits on a disk, a source or a proof.
#pragma once

#include "daemon/config/config.h"

namespace qeep {

// Serves until SIGTERM or SIGINT. SIGHUP reloads the configuration.
Status run_daemon(const ConfigOptions& options);

}  // namespace qeep
