#pragma once

#include <functional>
#include <memory>
#include <unordered_map>

#include "daemon/server/connection.h"
#include "daemon/server/listener.h"

namespace qeep {

// Accepts clients on any number of sockets and owns their connections.
class Server {
 public:
  using ProtocolMaker = std::function<std::unique_ptr<Protocol>()>;

  Server(EventLoop& loop, std::size_t max_connections) : loop_{loop}, shares_{max_connections} {}

  void serve(Listener listener, ProtocolMaker make_protocol);

  // For connections.
  EventLoop& loop() { return loop_; }
  Shares& shares() { return shares_; }
  void close(int socket) { connections_.erase(socket); }
  // One output buffer goes from connection to connection, so an idle one holds none and a busy
  // one allocates none. Both take an empty buffer.
  void borrow_buffer(SecretBytes& buffer);
  void return_buffer(SecretBytes& buffer);

 private:
  struct Door {
    Listener listener;
    ProtocolMaker make_protocol;
  };

  void accept_clients(const Door& door);
  void welcome(Fd socket, std::unique_ptr<Protocol> protocol);

  EventLoop& loop_;
  Shares shares_;
  std::deque<Door> doors_;
  SecretBytes spare_;
  std::unordered_map<int, std::shared_ptr<Connection>> connections_;
};

}  // namespace qeep
