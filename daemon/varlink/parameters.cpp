#include "daemon/varlink/parameters.h"

#include <algorithm>

namespace qeep::varlink {

protocol::Served<Ok> check_names(const Request& request, std::span<const std::string_view> known) {
  for (const Parameter& given : request.parameters) {
    if (std::ranges::count(known, given.name) == 0 ||
        std::ranges::count(request.parameters, given.name, &Parameter::name) > 1) {
      return protocol::invalid_parameter(given.name);
    }
  }
  return Ok{};
}

}  // namespace qeep::varlink
