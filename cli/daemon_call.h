#pragma once

#include "cli/command.h"
#include "client/varlink.h"

namespace qeep::cli {

using client::Json;

inline Result<client::Socket> connect_to_daemon(const Globals& globals) {
  return client::Socket::connect(client::find_socket(globals.socket));
}

// An optional parameter.
template <typename T, typename Made = Json>
Made or_null(const std::optional<T>& value) {
  return value ? Made(*value) : Made{};
}

// The value of --timeout.
Result<std::chrono::milliseconds> timeout_of(std::optional<double> seconds,
                                             std::chrono::milliseconds usual);

// One call on a connection of its own.
Result<Json> call_daemon(const Globals& globals, std::string_view method, const Json& parameters);

}  // namespace qeep::cli
