#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace qeep {

inline constexpr const char* kSystemSocket = "/run/qeep/qeep.sock";

// Where a daemon that an ordinary user runs listens. A set-uid program sees no such path.
inline std::optional<std::string> user_socket() {
  const char* folder = secure_getenv("XDG_RUNTIME_DIR");
  if (folder == nullptr || *folder == '\0') return std::nullopt;
  return std::string{folder} + "/qeep/qeep.sock";
}

}  // namespace qeep
