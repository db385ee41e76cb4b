#include "client/varlink.h"

#include <sys/socket.h>

namespace qeep::client {
namespace {

CallError error_named(const std::string& name, const json::Value& parameters) {
  std::string reason;
  if (!parameters.member("reason").get(reason)) {
    json::Object all;
    parameters.get(all);
    reason = fmt::format("qeepd answered {} {}", name, all.text);
  }
  const protocol::ErrorRow* known = protocol::find_error(name);
  if (known == nullptr) return {{ErrorKind::kUnavailable, reason}};
  return {{known->kind, reason}, known->code};
}

}  // namespace

Called<json::Value> receive_parameters(Socket& socket) {
  const Result<SecretBytes> message = socket.receive_message();
  if (!message) return CallError{message.error()};
  const std::optional<json::Value> reply = json::Value::parse(text_of(*message));
  if (!reply || !reply->is_object()) {
    return CallError{unavailable("the reply is not Varlink; is this qeepd's socket?")};
  }
  const json::Value parameters = reply->member("parameters");
  if (std::string name; reply->member("error").get(name)) return error_named(name, parameters);
  return parameters.is_object() ? parameters : *json::Value::parse("{}");
}

Error unreadable_reply(const Error& cause) {
  return unavailable("the reply cannot be read: {}; is this qeepd's socket?", cause.message);
}

void send_call(Socket& socket, std::string_view message) {
  if (!socket.send(bytes_of(message))) shutdown(socket.fd(), SHUT_WR);
}

}  // namespace qeep::client
