#pragma once

#include "client/byte_stream.h"
#include "gateway/http.h"

namespace qeep::gateway {

// A kept byte stream, which is opened again after the daemon has restarted. For one thread.
class DaemonLink {
 public:
  DaemonLink(client::SocketPath socket, std::chrono::milliseconds wait)
      : socket_{std::move(socket)}, wait_{wait} {}

  template <typename Exchange>
  Result<StreamStatus> run(const Exchange& exchange) {
    if (stream_) {
      if (auto status = exchange(*stream_)) return status;
      stream_.reset();
    }
    client::ByteStream fresh = QEEP_TRY(client::ByteStream::open(socket_, wait_));
    const StreamStatus status = QEEP_TRY(exchange(fresh));
    stream_ = std::move(fresh);
    return status;
  }

 private:
  client::SocketPath socket_;
  std::chrono::milliseconds wait_;
  std::optional<client::ByteStream> stream_;
};

// The 503 for anything but bytes.
inline Reply refusal_for(const Result<StreamStatus>& status) {
  if (!status) return refusal(503, "the gateway cannot reach qeepd; see /healthz");
  if (*status == StreamStatus::kNotPermitted) {
    return refusal(503,
                   "qeepd does not permit the gateway to have full-entropy bytes; add the "
                   "gateway's user to qeepd's full_entropy_group");
  }
  return refusal(503,
                 "qeepd's sources cannot supply the entropy for this request now; see /healthz");
}

}  // namespace qeep::gateway
