#pragma once

#include <string_view>

namespace qeep {

std::string_view version();

}  // namespace qeep
