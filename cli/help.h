// The parts of --help that all commands have in common.
#pragma once

#include <string>
#include <string_view>

namespace qeep::cli {

// Breaks a description into lines that end by column 100, which CLI11 does not do.
std::string wrap_help(std::string_view text);

// What follows a command, such as "key create", in its example. Empty if it needs no example.
std::string_view example_arguments(std::string_view command);

}  // namespace qeep::cli
