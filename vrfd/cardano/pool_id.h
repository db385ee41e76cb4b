#pragma once

#include <string>

#include "base/result.h"

namespace qeep {

// A pool's id as 56 lower-case hex digits, from hex or bech32 ("pool1...") in either case.
Result<std::string> parse_pool_id(std::string_view text);

}  // namespace qeep
