// The beacon's public facts, at the paths that publish_dir gives them.
#pragma once

#include "client/socket.h"
#include "gateway/http.h"

namespace qeep::gateway {

// The page that verifies them, or one of its parts.
std::optional<Reply> beacon_verifier_file(std::string_view path);
bool is_beacon_path(std::string_view path);
// It waits for the daemon.
Reply beacon_page(const client::SocketPath& socket, std::string_view path);

}  // namespace qeep::gateway
