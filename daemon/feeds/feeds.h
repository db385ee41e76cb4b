#pragma once

#include "daemon/feeds/feed_thread.h"

namespace qeep {

// All of the daemon's sources. The loop's thread uses it.
class Feeds {
 public:
  Feeds(Pool& pool, Database& database) : pool_{pool}, database_{database} {}

  // Starts and stops sources to match, without waiting. An unchanged one runs on undisturbed.
  void configure(const std::vector<SourceConfig>& sources);
  // Gives quick sources a moment, so that the next client's bytes hold their seeds, and are not
  // refused for want of them.
  void settle(bool only_required) const;
  // False if a source is stuck in a system call, in which case this object cannot be destroyed.
  bool stop();

  const FeedThreads& all() const { return running_; }
  FeedThread* find(std::string_view name) const;

 private:
  Pool& pool_;
  Database& database_;
  FeedThreads retired_;
  FeedThreads running_;
};

}  // namespace qeep
