#pragma once

#include "cli/command.h"
#include "client/varlink.h"

namespace qeep::cli {

// `wait` is how long the daemon will be asked to wait before it answers.
inline Result<client::Socket> connect_to_daemon(const Globals& globals,
                                                std::chrono::milliseconds wait = {}) {
  return client::Socket::connect(client::find_socket(globals.socket),
                                 client::Socket::kPatience + wait);
}

// The value of --timeout.
Result<std::chrono::milliseconds> timeout_of(std::optional<double> seconds,
                                             std::chrono::milliseconds usual);

// An option's number as a parameter. The daemon refuses one this large, and says what it takes.
std::optional<std::int64_t> as_parameter(std::optional<std::uint64_t> number);

// One call on a connection of its own.
template <protocol::Method M>
Result<typename M::Reply> call_daemon(const Globals& globals, const M& parameters) {
  client::Socket socket = QEEP_TRY(connect_to_daemon(globals));
  return QEEP_TRY(client::call(socket, parameters));
}

}  // namespace qeep::cli
