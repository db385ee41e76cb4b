#include "cli/daemon_call.h"

#include "protocol/limits.h"

namespace qeep::cli {

Result<std::chrono::milliseconds> timeout_of(std::optional<double> seconds,
                                             std::chrono::milliseconds usual) {
  if (!seconds) return usual;
  const std::chrono::duration<double> wait{*seconds};
  if (*seconds < 0 || wait > kLongestWait) {
    return bad_input("--timeout must be from 0 to 86400 seconds");
  }
  return std::chrono::ceil<std::chrono::milliseconds>(wait);
}

std::optional<std::int64_t> as_parameter(std::optional<std::uint64_t> number) {
  if (!number) return std::nullopt;
  return static_cast<std::int64_t>(std::min<std::uint64_t>(*number, INT64_MAX));
}

}  // namespace qeep::cli
