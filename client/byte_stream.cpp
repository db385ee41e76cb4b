#include "client/byte_stream.h"

#include <nlohmann/json.hpp>

#include "client/varlink.h"

namespace qeep::client {

Result<ByteStream> ByteStream::open(const std::string& path, std::chrono::milliseconds wait) {
  Socket socket = QEEP_TRY(Socket::connect(path, Socket::kPatience + wait));
  const Json parameters{{"timeout_ms", wait.count()}};
  const auto message = QEEP_TRY(encode_call("io.qeep.Entropy.OpenStream", parameters, true));
  (void)socket.send(bytes_of(message));  // If this fails, the reply or its absence says why.
  QEEP_TRY(receive_reply(socket));
  return ByteStream{std::move(socket)};
}

Status ByteStream::request(std::size_t size, bool full_entropy) const {
  std::array<std::uint8_t, StreamHeader::kSize> bytes{};
  StreamHeader{static_cast<std::uint32_t>(size), full_entropy ? kFullEntropyFlag : 0}.write(bytes);
  return socket_.send(bytes);
}

Result<StreamStatus> ByteStream::receive(MutableBytes into) {
  std::array<std::uint8_t, StreamHeader::kSize> bytes{};
  QEEP_TRY(socket_.receive(bytes));
  const StreamHeader reply = StreamHeader::read(bytes);
  if (reply.size != (reply.code == 0 ? into.size() : 0) || reply.code > UINT8_MAX) {
    return unavailable("the reply does not match the request; is this qeepd's socket?");
  }
  QEEP_TRY(socket_.receive(into.first(reply.size)));
  return static_cast<StreamStatus>(reply.code);
}

}  // namespace qeep::client
