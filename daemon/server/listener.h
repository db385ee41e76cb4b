#pragma once

#include <optional>
#include <string>

#include "base/fd.h"
#include "base/result.h"

namespace qeep {

// A listening Unix socket. One that we bound is removed again with the object.
class Listener {
 public:
  // Open to every user: what each may do is decided request by request.
  static Result<Listener> bind(const std::string& path);
  // The socket that systemd passed, if any.
  static Result<std::optional<Listener>> activated();

  Listener(Listener&&) noexcept = default;
  Listener& operator=(Listener&&) = delete;
  ~Listener();

  int fd() const { return socket_.get(); }

 private:
  Listener(Fd socket, std::string path) : socket_{std::move(socket)}, path_{std::move(path)} {}

  Fd socket_;
  std::string path_;
};

}  // namespace qeep
