#pragma once

#include "cli/command.h"
#include "client/varlink.h"

namespace qeep::cli {

using client::Json;

inline Result<client::Socket> connect_to_daemon(const Globals& globals) {
  return client::Socket::connect(client::find_socket(globals.socket));
}

// One call on a connection of its own.
Result<Json> call_daemon(const Globals& globals, std::string_view method, const Json& parameters);

}  // namespace qeep::cli
