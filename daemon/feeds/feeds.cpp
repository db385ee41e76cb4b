#include "daemon/feeds/feeds.h"

#include "daemon/log.h"

namespace qeep {

void Feeds::start(const std::vector<SourceConfig>& sources) {
  for (const SourceConfig& source : sources) {
    threads_.push_back(std::make_unique<FeedThread>(source, pool_, database_));
  }
  const Instant deadline = Clock::now() + std::chrono::milliseconds{500};
  for (const auto& thread : threads_) thread->wait_until_settled(deadline);
}

bool Feeds::stop() {
  for (const auto& thread : threads_) thread->request_stop();
  const Instant deadline = Clock::now() + std::chrono::seconds{1};
  bool stopped = true;
  for (const auto& thread : threads_) {
    if (thread->wait_until_stopped(deadline)) continue;
    log(Severity::kWarning, "source '{}' is stuck and is left behind", thread->config().name);
    stopped = false;
  }
  return stopped;
}

FeedThread* Feeds::find(std::string_view name) const {
  for (const auto& thread : threads_) {
    if (thread->config().name == name) return thread.get();
  }
  return nullptr;
}

}  // namespace qeep
