#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

namespace qeep::report {

// Text as it must be written in HTML or SVG, in an element or a quoted attribute.
inline std::string escaped(std::string_view text) {
  std::string markup;
  for (const char c : printable(text)) {
    const bool special = std::string_view{"&<>\"'"}.find(c) != std::string_view::npos;
    markup += special ? "&#" + std::to_string(c) + ';' : std::string{c};
  }
  return markup;
}

}  // namespace qeep::report
