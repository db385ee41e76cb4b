// A million picks are written as they are formatted, never as one text.
#pragma once

#include <functional>
#include <string>

#include "base/bytes.h"

namespace qeep::draw {

using Sink = std::function<Status(std::string_view)>;

// Gives `sink` the texts item(0) to item(count - 1), with `between` them, in large pieces.
Status write_items(const Sink& sink, std::size_t count, std::string_view between,
                   const auto& item) {
  std::string piece;
  for (std::size_t i = 0; i < count; ++i) {
    if (i > 0) piece += between;
    piece += item(i);
    if (piece.size() < 64 * kKiB) continue;
    QEEP_TRY(sink(piece));
    piece.clear();
  }
  return sink(piece);
}

}  // namespace qeep::draw
