#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <system_error>
#include <thread>
#include <vector>

#include "base/bytes.h"
#include "base/cpu.h"

namespace qeep {

void in_parallel(std::size_t count, std::size_t threads,
                 const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  const auto take_tasks = [&] {
    for (std::size_t i = next++; i < count; i = next++) task(i);
  };
  std::vector<std::jthread> others;
  try {
    while (others.size() + 1 < std::min(threads, count)) others.emplace_back(take_tasks);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
  }
  take_tasks();
}

void side_by_side(const std::function<void()>& own, const std::function<void()>& other,
                  std::size_t threads) {
  std::jthread helper;
  try {
    if (threads > 1) helper = std::jthread{other};
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): one thread will do.
  }
  if (!helper.joinable()) other();
  own();
}

// A thread takes some tens of microseconds to start, which is about a tenth of its least share.
std::size_t threads_for(std::size_t samples) {
  constexpr std::size_t kLeastShare = 256 * kKiB;
  constexpr std::size_t kMostThreads = 4;
  const std::size_t shares = samples / kLeastShare;
  return shares < 2 ? 1 : std::min({shares, usable_cores(), kMostThreads});
}

}  // namespace qeep
