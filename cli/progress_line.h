#pragma once

#include <unistd.h>

#include <cstdio>
#include <string>

namespace qeep::cli {

// Rewrites one line on standard error, if that is a terminal, and leaves it blank.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { show({}); }

  void show(std::string text) noexcept {
    if (!on_terminal_ || text == shown_) return;
    shown_ = std::move(text);
    (void)std::fprintf(stderr, "\r\033[K%s", shown_.c_str());
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) == 1;
  std::string shown_;
};

}  // namespace qeep::cli
