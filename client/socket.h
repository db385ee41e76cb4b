// The client side of qeepd's socket. One thread at a time uses an object of this module.
#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/fd.h"
#include "base/result.h"
#include "base/secret_bytes.h"
#include "base/time.h"
#include "client/private_socket.h"

namespace qeep::client {

struct SocketPath {
  // One that the user named, and so vouches for.
  SocketPath(std::string named) : path{std::move(named)} {}

  std::string path;
  bool was_named = true;  // If not, root or the caller must be the one who listens.
};

// `given`, else QEEP_SOCKET, else the user's socket where it exists and is root's or the caller's,
// else the system's. A set-uid program ignores the environment.
SocketPath find_socket(const std::optional<std::string>& given);

// A blocking connection that raises no SIGPIPE. One thread may send while another receives.
class Socket {
 public:
  // How long a silent daemon is waited for, beyond what a request itself asks to wait.
  static constexpr Duration kPatience = std::chrono::seconds{30};

  static Result<Socket> connect(const SocketPath& place, Duration patience = kPatience);

  Status send(ByteView bytes) const;
  Status receive(MutableBytes into);
  // The next Varlink message, without its NUL.
  Result<SecretBytes> receive_message();
  int fd() const { return fd_.get(); }
  // False once the program has closed the descriptor, and in a forked child.
  bool is_intact() const { return fd_.is_intact(); }

 private:
  Socket(PrivateSocket fd, std::string path) : fd_{std::move(fd)}, path_{std::move(path)} {}
  Result<std::size_t> receive_some(MutableBytes into) const;
  Status receive_ahead(std::size_t most);
  Error lost(int code) const;

  PrivateSocket fd_;
  std::string path_;
  SecretBytes unread_;
};

}  // namespace qeep::client
