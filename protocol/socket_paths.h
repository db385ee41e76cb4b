#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace qeep {

inline constexpr const char* kSystemSocket = "/run/qeep/qeep.sock";

// A set-uid program sees none.
inline std::optional<std::string> runtime_folder() {
  const char* folder = secure_getenv("XDG_RUNTIME_DIR");
  if (folder == nullptr || *folder == '\0') return std::nullopt;
  return folder;
}

// Where a daemon that an ordinary user runs listens.
inline std::optional<std::string> user_socket() {
  const std::optional<std::string> folder = runtime_folder();
  if (!folder) return std::nullopt;
  return *folder + "/qeep/qeep.sock";
}

}  // namespace qeep
