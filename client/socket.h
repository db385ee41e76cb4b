// The client side of qeepd's socket. One thread at a time uses an object of this module.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/fd.h"
#include "base/result.h"
#include "base/secret_bytes.h"
#include "base/time.h"

namespace qeep::client {

// `given`, else QEEP_SOCKET, else the user's socket where it exists, else the system's. A set-uid
// program ignores the environment.
std::string find_socket(const std::optional<std::string>& given);

// A blocking connection that raises no SIGPIPE. One thread may send while another receives.
class Socket {
 public:
  // How long a silent daemon is waited for, beyond what a request itself asks to wait.
  static constexpr Duration kPatience = std::chrono::seconds{30};

  static Result<Socket> connect(const std::string& path, Duration patience = kPatience);

  Status send(ByteView bytes) const;
  Status receive(MutableBytes into);
  // The next Varlink message, without its NUL.
  Result<SecretBytes> receive_message();
  int fd() const { return fd_.get(); }
  // Forgets the descriptor without closing it, for when its number has become someone else's.
  void disown() { std::construct_at(&fd_); }

 private:
  Socket(Fd fd, std::string path) : fd_{std::move(fd)}, path_{std::move(path)} {}
  Result<std::size_t> receive_some(MutableBytes into) const;
  Status receive_ahead(std::size_t most);
  Error lost(int code) const;

  Fd fd_;
  std::string path_;
  SecretBytes unread_;
};

}  // namespace qeep::client
