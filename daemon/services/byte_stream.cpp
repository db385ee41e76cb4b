#include "daemon/services/byte_stream.h"

#include "base/protocol.h"

namespace qeep {
namespace {

void append_header(SecretBytes& reply, std::size_t size, StreamStatus status) {
  const StreamHeader header{static_cast<std::uint32_t>(size), static_cast<std::uint32_t>(status)};
  header.write(reply.extend(StreamHeader::kSize).first<StreamHeader::kSize>());
}

class ByteStreamProtocol final : public Protocol {
 public:
  ByteStreamProtocol(Randomness& randomness, Duration patience)
      : randomness_{randomness}, patience_{patience} {}

  std::size_t handle(Connection& connection, ByteView input) override {
    if (input.size() < StreamHeader::kSize) return 0;
    const auto request = StreamHeader::read(input.first<StreamHeader::kSize>());
    if (const StreamStatus status = check(connection, request); status != StreamStatus::kOk) {
      append_header(connection.reply(), 0, status);
    } else if (request.code == kFullEntropyFlag) {
      serve_full_entropy(connection, request.size);
    } else {
      serve_mixed(connection.reply(), request.size);
    }
    return StreamHeader::kSize;
  }

 private:
  StreamStatus check(const Connection& connection, StreamHeader request) const {
    if (request.size > kMaxStreamRequest || (request.code & ~kFullEntropyFlag) != 0) {
      return StreamStatus::kBadRequest;
    }
    if (request.code == kFullEntropyFlag && randomness_.full_entropy_denial(connection.peer())) {
      return StreamStatus::kNotPermitted;
    }
    return connection.has_room(request.size) ? StreamStatus::kOk : StreamStatus::kOverShare;
  }

  void serve_mixed(SecretBytes& reply, std::size_t size) {
    append_header(reply, size, StreamStatus::kOk);
    if (randomness_.mixed(reply.extend(size))) return;
    reply.drop_back(StreamHeader::kSize + size);
    append_header(reply, 0, StreamStatus::kNotEnoughEntropy);
  }

  void serve_full_entropy(Connection& connection, std::size_t size) {
    const ReplySlot slot = connection.defer(Order::kBarrier, size);
    const auto done = [slot](Result<Draw> draw) {
      SecretBytes reply;
      append_header(reply, draw ? draw->bytes.size() : 0,
                    draw ? StreamStatus::kOk : StreamStatus::kNotEnoughEntropy);
      if (draw) reply.append(draw->bytes);
      slot.fill(std::move(reply));
    };
    randomness_.full_entropy(
        {size, randomness_.now() + patience_, [slot] { return slot.abandoned(); }, done});
  }

  Randomness& randomness_;
  Duration patience_;
};

}  // namespace

std::unique_ptr<Protocol> make_byte_stream(Randomness& randomness, Duration patience) {
  return std::make_unique<ByteStreamProtocol>(randomness, patience);
}

}  // namespace qeep
