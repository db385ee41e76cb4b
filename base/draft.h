#pragma once

#include <sys/types.h>

#include <string>

#include "base/fd.h"

namespace qeep {

// The file behind a PendingFile. It has no name while it is written (O_TMPFILE), so it vanishes
// however the process ends. Where the file system cannot do that, or /proc is missing, it is a
// hidden file beside its target.
class Draft {
 public:
  static constexpr const char* kPrefix = ".qeep-draft-";

  // Has every fatal signal that can be caught remove hidden drafts. For a program's main().
  static void remove_on_fatal_signals();

  // Has mode 0600. After a failure fd() is -1 and errno is set.
  explicit Draft(const std::string& target);
  Draft(Draft&& from) noexcept;
  Draft& operator=(Draft&&) = delete;
  ~Draft();

  int fd() const { return file_.get(); }
  // Puts it in the place of `target` in one step, or sets errno.
  [[nodiscard]] bool replace(const std::string& target);

 private:
  bool link_as(const std::string& path) const;
  void choose_name(const std::string& target);
  void forget_name() noexcept;

  Fd file_;
  std::string name_;  // Empty while it has none.
  int slot_ = -1;     // Where the signal handler finds the name.
};

}  // namespace qeep
