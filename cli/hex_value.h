#pragma once

#include "base/bytes.h"

namespace qeep::cli {

// Hex as people paste it: in either case, and perhaps led by 0x.
inline Result<Bytes> hex_value(std::string_view hex) {
  return from_hex(hex.substr(hex.starts_with("0x") || hex.starts_with("0X") ? 2 : 0));
}

}  // namespace qeep::cli
