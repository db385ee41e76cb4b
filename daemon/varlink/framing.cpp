#include "daemon/varlink/framing.h"

#include "protocol/limits.h"

namespace qeep::varlink {
namespace {

class MessageProtocol final : public Protocol {
 public:
  explicit MessageProtocol(const Registry& registry) : registry_{registry} {}

  std::size_t handle(Connection& connection, ByteView input) override {
    const std::size_t end = text_of(input).find('\0', searched_);
    const std::size_t length = std::min(end, input.size());
    if (length > kMaxMessage) {
      return drop(
          connection, input,
          Answer{protocol::limit_exceeded("message_size", kMaxMessage,
                                          "a message holds at most 4 MiB; send less at once")});
    }
    searched_ = end == std::string_view::npos ? length : 0;
    if (end == std::string_view::npos) return 0;

    auto parsed = parse_request(text_of(input.first(length)));
    if (auto* request = std::get_if<Request>(&parsed)) {
      registry_.dispatch(connection, std::move(*request));
      return length + 1;
    }
    if (std::get<Malformed>(parsed) == Malformed::kSyntax) return drop(connection, input, {});
    return drop(connection, input,
                Answer{protocol::limit_exceeded("message_depth", kMaxDepth,
                                                "a message nests at most 32 levels deep")});
  }

  std::string farewell(Limit limit, std::size_t maximum) const override {
    if (limit == Limit::kBufferedBytes) return Answer{over_allowance()}.text();
    return Answer{protocol::limit_exceeded(
                      "connections", maximum,
                      "this user's allowance of connections is used up; close some connections")}
        .text();
  }

 private:
  static std::size_t drop(Connection& connection, ByteView input,
                          const std::optional<Answer>& last_words) {
    if (last_words) connection.reply().append(bytes_of(last_words->text()));
    connection.hang_up();
    return input.size();
  }

  const Registry& registry_;
  std::size_t searched_ = 0;  // Known to hold no NUL, so a slow message is scanned once.
};

}  // namespace

std::unique_ptr<Protocol> make_protocol(const Registry& registry) {
  return std::make_unique<MessageProtocol>(registry);
}

}  // namespace qeep::varlink
