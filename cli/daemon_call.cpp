#include "cli/daemon_call.h"

#include <nlohmann/json.hpp>

#include "base/protocol.h"

namespace qeep::cli {

Result<std::chrono::milliseconds> timeout_of(std::optional<double> seconds,
                                             std::chrono::milliseconds usual) {
  if (!seconds) return usual;
  const std::chrono::duration<double> wait{*seconds};
  if (*seconds < 0 || wait > kLongestWait) return bad_input("--timeout is 0 to 86400 seconds");
  return std::chrono::ceil<std::chrono::milliseconds>(wait);
}

Result<Json> call_daemon(const Globals& globals, std::string_view method, const Json& parameters) {
  client::Socket socket = QEEP_TRY(connect_to_daemon(globals));
  return client::call(socket, method, parameters);
}

}  // namespace qeep::cli
