#include <iostream>
#include <sstream>

#include "commands.h"

// NOLINTNEXTLINE(bugprone-exception-escape): an exception fails the test, as it should.
int main() {
  qeep::Commands commands = qeep::call_commands();
  commands.merge(qeep::process_commands());
  commands.merge(qeep::kernel_commands());
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words{line};
    std::cout << commands.at(qeep::next(words))(words) << '\n' << std::flush;
  }
}
