#pragma once

#include <nlohmann/json_fwd.hpp>

#include "client/socket.h"

namespace qeep::client {

using Json = nlohmann::ordered_json;

// A call as it goes on the wire, with its NUL.
Result<std::string> encode_call(std::string_view method, const Json& parameters,
                                bool upgrade = false);

// The parameters of the next reply. An error reply becomes an Error with the daemon's reason, and
// its name goes to `error_name`. It is bad input when it blames the request: every error
// named Invalid…, NoSuch… or …Exists.
Result<Json> receive_reply(Socket& socket, std::string* error_name = nullptr);

Result<Json> call(Socket& socket, std::string_view method, const Json& parameters,
                  std::string* error_name = nullptr);

}  // namespace qeep::client
