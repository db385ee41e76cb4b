// How a long calculation shares the machine.
#pragma once

#include <functional>
#include <stop_token>

#include "base/result.h"

namespace qeep {

struct Work {
  int threads = 1;  // The caller's own is one of them.
  std::stop_token stop;
  // Told the part that is done, from 0 to 1, by one thread at a time. May be empty.
  std::function<void(double)> progress;

  // The same, for a step that runs from `from` to `to` of the whole.
  Work part(double from, double to) const;
};

// Calls `task` with 0 to count - 1, begun in that order. Fails if memory runs out or a stop is
// requested; a task that sees the request may return with its work undone.
Status run_tasks(std::size_t count, const std::function<void(std::size_t)>& task, const Work& work);

}  // namespace qeep
