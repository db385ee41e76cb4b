#include "protocol/method.h"

#include "protocol/limits.h"

namespace qeep::protocol {

Served<std::chrono::milliseconds> wait_of(std::optional<std::int64_t> timeout_ms,
                                          std::chrono::milliseconds usual) {
  const std::chrono::milliseconds wait{timeout_ms.value_or(usual.count())};
  if (wait.count() >= 0 && wait <= kLongestWait) return wait;
  return invalid_parameter(
      "timeout_ms", fmt::format("timeout_ms must be from 0 to {} (one day)", kLongestWait.count()));
}

}  // namespace qeep::protocol
