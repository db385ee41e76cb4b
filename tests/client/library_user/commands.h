// A program that uses libqeep as tests/programs/test_library.py tells it. It reads one command a
// line and answers each with a line.
#pragma once

#include <istream>
#include <map>
#include <string>

#include "base/check.h"

namespace qeep {

using Commands = std::map<std::string, std::string (*)(std::istream&)>;

// One call each, with its result.
Commands call_commands();
// Drawing across forks, threads and reused descriptors.
Commands process_commands();
// A kernel that misbehaves or confines.
Commands kernel_commands();

template <typename Value = std::string>
Value next(std::istream& words) {
  Value value{};
  QEEP_CHECK(words >> value);
  return value;
}

}  // namespace qeep
