#pragma once

#include <cstddef>
#include <functional>

namespace qeep {

// Calls `task` with 0 to count - 1, begun in that order, on up to `threads` threads. The caller's
// is one of them, and the others have ended when this returns. A task must not throw.
void in_parallel(std::size_t count, std::size_t threads,
                 const std::function<void(std::size_t)>& task);

// Calls `own` on this thread, and `other` on another meanwhile. With one thread, `other` is first.
void side_by_side(const std::function<void()>& own, const std::function<void()>& other,
                  std::size_t threads);

// The threads that are worth starting for work of some nanoseconds on each of `samples`.
std::size_t threads_for(std::size_t samples);

}  // namespace qeep
