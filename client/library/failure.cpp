#include "client/library/failure.h"

#include <array>

namespace qeep::client {
namespace {

// An array needs no allocation and no destructor, so it works while its thread exits.
thread_local std::array<char, 512> last_message{};

}  // namespace

int fail(int code, std::string_view message) noexcept {
  last_message[message.copy(last_message.data(), last_message.size() - 1)] = '\0';
  return code;
}

int fail(const Error& error) noexcept {
  return fail(error.kind == ErrorKind::kBadInput ? QEEP_ERROR_ARGUMENT : QEEP_ERROR_DAEMON,
              error.message);
}

const char* last_failure() noexcept { return last_message.data(); }

}  // namespace qeep::client
