#include "gateway/lookups.h"

#include <algorithm>

namespace qeep::gateway {

void Lookups::serve(const CallerRef& caller, const std::string& path, std::function<Reply()> make) {
  constexpr std::size_t kMostQueued = 1024;
  auto page = std::ranges::find(queue_, path, &Page::path);
  if (page == queue_.end()) {
    if (queue_.size() == kMostQueued) {
      reply_to(caller, refusal(503, "the gateway is busy; try again", "Retry-After: 1\r\n"));
      return;
    }
    page = queue_.insert(page, {path, std::move(make), {}});
  }
  page->callers.push_back(caller);
  if (!is_busy_) begin_next();
}

void Lookups::begin_next() {
  while (!queue_.empty() && std::ranges::none_of(queue_.front().callers, is_waiting)) {
    queue_.pop_front();
  }
  is_busy_ = !queue_.empty();
  if (!is_busy_) return;
  worker_.add([this, page = std::move(queue_.front())]() -> Task {
    return [this, reply = page.make(), callers = page.callers] {
      for (const CallerRef& caller : callers) reply_to(caller, reply);
      begin_next();
    };
  });
  queue_.pop_front();
}

}  // namespace qeep::gateway
