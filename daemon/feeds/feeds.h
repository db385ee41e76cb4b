#pragma once

#include "daemon/feeds/feed_thread.h"

namespace qeep {

// All of the daemon's sources. The loop's thread uses it.
class Feeds {
 public:
  Feeds(Pool& pool, Database& database) : pool_{pool}, database_{database} {}

  // Gives quick sources a moment, so that even the first client's bytes hold their seeds.
  void start(const std::vector<SourceConfig>& sources);
  // False if a source is stuck in a system call, in which case this object cannot be destroyed.
  bool stop();

  const std::vector<std::unique_ptr<FeedThread>>& all() const { return threads_; }
  FeedThread* find(std::string_view name) const;

 private:
  Pool& pool_;
  Database& database_;
  std::vector<std::unique_ptr<FeedThread>> threads_;
};

}  // namespace qeep
