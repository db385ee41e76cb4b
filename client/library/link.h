#pragma once

#include <sys/types.h>

#include <optional>
#include <utility>

#include "client/byte_stream.h"

namespace qeep::client {

// A byte stream inside somebody else's program. It connects on demand, and again if the daemon
// has restarted. The program may close the descriptor and reuse its number, so the link checks
// that it is still the same socket before it writes to it or closes it.
class Link {
 public:
  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link() { close(); }

  // Returns a code of <qeep.h>. After a failure `out` may hold some bytes.
  int fetch_mixed(MutableBytes out) noexcept;
  void close() noexcept;

 private:
  using Identity = std::pair<dev_t, ino_t>;

  static std::optional<Identity> identity_of(int fd) noexcept;
  void forget_if_taken() noexcept;
  Result<StreamStatus> exchange(MutableBytes out);

  std::optional<ByteStream> stream_;
  std::optional<Identity> identity_;
};

// One request on a connection of its own, so the daemon judges the caller's present identity.
int fetch_full_entropy(MutableBytes out, std::chrono::milliseconds wait) noexcept;

}  // namespace qeep::client
