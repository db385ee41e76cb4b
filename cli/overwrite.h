// Keeps the commands that use keys from destroying a secret. Standard output, a device and an empty
// file have nothing to lose.
#pragma once

#include <functional>

#include "base/bytes.h"
#include "cli/command.h"

namespace qeep::cli {

// Whether `path` is a plain file with something in it.
bool has_content(const std::optional<std::string>& path);

struct OverwriteOption {
  void declare(Command command);

  // A secret replaces only a file whose content `may_replace` accepts.
  Status check_for_secret(const std::optional<std::string>& path,
                          const std::function<bool(ByteView)>& may_replace = {}) const;
  // What is public replaces any file but one that holds a secret.
  Status check_for_public(const std::optional<std::string>& path) const;

  bool force = false;
};

}  // namespace qeep::cli
