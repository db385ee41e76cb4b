#include "client/varlink.h"

#include <sys/socket.h>

#include <nlohmann/json.hpp>

namespace qeep::client {
namespace {

Error to_error(const std::string& name, const Json& parameters) {
  const std::string_view word = std::string_view{name}.substr(name.rfind('.') + 1);
  const bool blames_request =
      word.starts_with("Invalid") || word.starts_with("NoSuch") || word.ends_with("Exists");
  const auto reason = parameters.find("reason");
  return {blames_request ? ErrorKind::kBadInput : ErrorKind::kUnavailable,
          reason != parameters.end() && reason->is_string()
              ? reason->get<std::string>()
              : fmt::format("qeepd answered {} {}", name, parameters.dump())};
}

}  // namespace

Result<std::string> encode_call(std::string_view method, const Json& parameters, bool upgrade) {
  Json message{{"method", method}, {"parameters", parameters}};
  if (upgrade) message["upgrade"] = true;
  try {
    return message.dump() + '\0';
  } catch (const Json::type_error&) {
    return bad_input("an argument is not valid UTF-8; check its spelling");
  }
}

Result<Json> receive_reply(Socket& socket, std::string* error_name) {
  const SecretBytes message = QEEP_TRY(socket.receive_message());
  Json reply = Json::parse(text_of(message), nullptr, false);
  if (!reply.is_object()) return unavailable("the reply is not Varlink; is this qeepd's socket?");
  Json parameters = std::move(reply["parameters"]);
  if (!parameters.is_object()) parameters = Json::object();
  if (!reply["error"].is_string()) return parameters;
  const auto name = reply["error"].get<std::string>();
  if (error_name) *error_name = name;
  return to_error(name, parameters);
}

Result<Json> call(Socket& socket, std::string_view method, const Json& parameters,
                  std::string* error_name) {
  const Status sent = socket.send(bytes_of(QEEP_TRY(encode_call(method, parameters))));
  // A daemon that turns a client away says why before it closes, so read even if sending failed.
  if (!sent) shutdown(socket.fd(), SHUT_WR);
  return receive_reply(socket, error_name);
}

}  // namespace qeep::client
