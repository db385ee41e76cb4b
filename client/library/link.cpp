#include "client/library/link.h"

#include <utility>

namespace qeep::client {

// The stream is kept only after a whole exchange, so a reply is never read from its middle.
Result<StreamStatus> Link::fetch_mixed(MutableBytes out) {
  if (auto kept = std::exchange(stream_, std::nullopt); kept && kept->socket().is_intact()) {
    if (const Result<StreamStatus> status = kept->fetch_mixed(out)) {
      stream_ = std::move(kept);
      return *status;
    }
  }
  ByteStream fresh = QEEP_TRY(ByteStream::open(find_socket(std::nullopt), {}));
  const StreamStatus status = QEEP_TRY(fresh.fetch_mixed(out));
  stream_ = std::move(fresh);
  return status;
}

}  // namespace qeep::client
