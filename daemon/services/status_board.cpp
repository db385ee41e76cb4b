#include "daemon/services/status_board.h"

#include "base/log.h"

namespace qeep {

void StatusBoard::warn(const std::string& warning) {
  log_line(Severity::kWarning, warning);
  warnings_.push_back(warning);
}

protocol::DaemonStatus StatusBoard::read() const {
  protocol::DaemonStatus status{.warnings = warnings_};
  for (const Part& part : parts_) part(status);
  return status;
}

}  // namespace qeep
