// The socket's interfaces: the .varlink files of this folder, and beside each a header with its
// messages as structs. The daemon, the command, the reports and the library all use these.
//
// A method is a struct of its parameters, with its kName, its Reply and the right that a caller
// needs. A test holds the structs to the descriptions. Nothing here has state or does I/O.
#pragma once

#include <span>
#include <string_view>

namespace qeep::protocol {

struct Description {
  std::string_view interface;
  std::string_view text;
};

// In the order of their names.
std::span<const Description> descriptions();

}  // namespace qeep::protocol
