#pragma once

#include "client/varlink.h"

namespace qeep::gateway {

// One call to the daemon, on a connection of its own.
template <protocol::Method M>
client::Called<typename M::Reply> ask(const client::SocketPath& path, const M& parameters) {
  auto socket = client::Socket::connect(path, std::chrono::seconds{5});
  if (!socket) return client::CallError{socket.error()};
  return client::call(*socket, parameters);
}

}  // namespace qeep::gateway
