#include "client/byte_stream.h"

#include "client/varlink.h"
#include "protocol/entropy.h"

namespace qeep::client {

Result<ByteStream> ByteStream::open(const std::string& path, std::chrono::milliseconds wait) {
  Socket socket = QEEP_TRY(Socket::connect(path, Socket::kPatience + wait));
  QEEP_TRY(call(socket, protocol::OpenStream{wait.count()}));
  return ByteStream{std::move(socket)};
}

Status ByteStream::request(std::size_t size, Grade grade) const {
  std::array<std::uint8_t, StreamHeader::kSize> bytes{};
  StreamHeader{static_cast<std::uint32_t>(size), static_cast<std::uint32_t>(grade)}.write(bytes);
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
