// --batch: JSON Lines in, and one result a line out, in order and in constant memory. A line that
// cannot be read gets a result with "error" and stops nothing. Blank lines get none.
#pragma once

#include <functional>
#include <span>

#include "base/bytes.h"

namespace qeep::cli {

struct BatchLine {
  Bytes input;
  Bytes public_key;
  Bytes proof;
};

struct BatchTask {
  bool needs_public_key = false;
  bool needs_proof = false;
  std::size_t threads = 1;
  // The text of one JSON object for each line. Several threads call it, each with its number.
  std::function<Result<std::vector<std::string>>(std::size_t thread, std::span<const BatchLine>)>
      answer;
};

// Once all is written, the first line that could not be read is the error.
Status run_batch(const std::string& path, const BatchTask& task);

}  // namespace qeep::cli
