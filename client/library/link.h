#pragma once

#include <optional>

#include "client/byte_stream.h"

namespace qeep::client {

// A thread's way to seeds. It connects on demand, and again if the daemon has restarted or the
// program has taken the descriptor.
class Link {
 public:
  Result<StreamStatus> fetch_mixed(MutableBytes out);
  void close() noexcept { stream_.reset(); }

 private:
  std::optional<ByteStream> stream_;
};

}  // namespace qeep::client
