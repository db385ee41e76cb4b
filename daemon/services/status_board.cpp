#include "daemon/services/status_board.h"

#include <nlohmann/json.hpp>

#include "base/log.h"

namespace qeep {

void StatusBoard::warn(const std::string& warning) {
  log_line(Severity::kWarning, warning);
  warnings_.push_back(warning);
}

varlink::Json StatusBoard::read() const {
  varlink::Json status{{"sources", varlink::Json::array()}, {"warnings", warnings_}};
  for (const Part& part : parts_) part(status);
  return status;
}

}  // namespace qeep
