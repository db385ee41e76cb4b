#pragma once

#include "client/socket.h"
#include "protocol/byte_stream.h"

namespace qeep::client {

// The fast lane for bytes. An Error means that the connection is lost; a refusal is a status.
class ByteStream {
 public:
  // Full-entropy requests wait in the daemon for up to `wait`.
  static Result<ByteStream> open(const std::string& path, std::chrono::milliseconds wait);

  // Requests may be sent ahead of their replies. Each is for at most kMaxStreamRequest bytes.
  Status request(std::size_t size, Grade grade) const;
  // `into` has the size of the oldest unanswered request.
  Result<StreamStatus> receive(MutableBytes into);

  Socket& socket() { return socket_; }

 private:
  explicit ByteStream(Socket socket) : socket_{std::move(socket)} {}

  Socket socket_;
};

}  // namespace qeep::client
