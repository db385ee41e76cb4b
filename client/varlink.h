// Calls to the daemon, in the types of protocol/.
#pragma once

#include "client/socket.h"
#include "protocol/method.h"

namespace qeep::client {

struct CallError : Error {
  std::optional<protocol::ErrorCode> code;  // If the daemon refused, with an error that we know.
};

template <typename T>
using Called = Result<T, CallError>;

// The parameters of the next reply.
Called<json::Value> receive_parameters(Socket& socket);
Error unreadable_reply(const Error& cause);

template <protocol::Method M>
struct CallMessage {
  std::string_view method = M::kName;
  const M& parameters;
  json::IfAny<bool> upgrade;
  QEEP_FIELDS(method, parameters, upgrade)
};

// A call as it goes on the wire, with its NUL.
template <protocol::Method M>
Result<std::string> encode_call(const M& parameters) {
  CallMessage<M> message{.parameters = parameters};
  if (protocol::kUpgrades<M>) message.upgrade = true;
  json::Writer writer;
  writer.put(message);
  if (!writer.is_faithful()) return bad_input("an argument is not valid UTF-8; check its spelling");
  return writer.take() + '\0';
}

template <protocol::Method M>
Called<typename M::Reply> receive_reply(Socket& socket) {
  auto reply = json::decode<typename M::Reply>(QEEP_TRY(receive_parameters(socket)));
  if (!reply) return CallError{unreadable_reply(reply.error())};
  return *std::move(reply);
}

// A daemon that turns a client away says why before it closes, so a failure shows in the reply.
void send_call(Socket& socket, std::string_view message);

template <protocol::Method M>
Called<typename M::Reply> call(Socket& socket, const M& parameters) {
  const Result<std::string> message = encode_call(parameters);
  if (!message) return CallError{message.error()};
  send_call(socket, *message);
  return receive_reply<M>(socket);
}

}  // namespace qeep::client
