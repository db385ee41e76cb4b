#include "health/work.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

namespace qeep {

Work Work::part(double from, double to) const {
  if (!progress) return *this;
  return {threads, stop, [=, whole = progress](double done) { whole(from + done * (to - from)); }};
}

Status run_tasks(std::size_t count, const std::function<void(std::size_t)>& task,
                 const Work& work) {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> out_of_memory = false;
  std::mutex reporting;
  double done = 0;
  const auto take_tasks = [&] {
    try {
      for (std::size_t i = next++; i < count; i = next++) {
        if (out_of_memory || work.stop.stop_requested()) return;
        task(i);
        const std::scoped_lock lock{reporting};
        if (work.progress) work.progress(++done / static_cast<double>(count));
      }
    } catch (const std::bad_alloc&) {
      out_of_memory = true;
    }
  };

  std::vector<std::jthread> others;
  try {
    while (others.size() + 1 < std::min<std::size_t>(work.threads, count)) {
      others.emplace_back(take_tasks);
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
  }
  take_tasks();
  others.clear();

  if (out_of_memory) {
    return unavailable("the assessment ran out of memory; use fewer threads or smaller blocks");
  }
  if (work.stop.stop_requested()) return unavailable("the assessment was stopped");
  return Ok{};
}

}  // namespace qeep
