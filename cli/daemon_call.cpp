#include "cli/daemon_call.h"

#include <nlohmann/json.hpp>

namespace qeep::cli {

Result<Json> call_daemon(const Globals& globals, std::string_view method, const Json& parameters) {
  client::Socket socket = QEEP_TRY(connect_to_daemon(globals));
  return client::call(socket, method, parameters);
}

}  // namespace qeep::cli
