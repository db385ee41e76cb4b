// Inside the library a call returns one of <qeep.h>'s codes and leaves its message with the thread.
#pragma once

#include <pthread.h>
#include <qeep.h>

#include <new>
#include <string_view>

#include "base/result.h"

namespace qeep::client {

// These keep the message and return the code.
int fail(int code, std::string_view message) noexcept;
int fail(const Error& error) noexcept;

const char* last_failure() noexcept;

// Runs work() for a C caller: no exception leaves it, errno is kept, and the thread is not
// cancelled halfway through an exchange.
template <typename Work>
int guarded(const Work& work) noexcept {
  const int callers_errno = errno;
  int cancel_state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  int code = QEEP_OK;
  try {
    code = work();
  } catch (const std::bad_alloc&) {
    code = fail(QEEP_ERROR_MEMORY, "libqeep is out of memory");
  } catch (const std::exception& problem) {
    code = fail(QEEP_ERROR_DAEMON, problem.what());
  }
  pthread_setcancelstate(cancel_state, nullptr);
  errno = callers_errno;
  return code;
}

}  // namespace qeep::client
