#include "daemon/feeds/feed_thread.h"

#include <poll.h>

#include <array>

#include "sources/cpu_source.h"
#include "sources/device_source.h"
#include "sources/files/file_source.h"

namespace qeep {
namespace {

std::unique_ptr<Source> make_source(const SourceConfig& config, Database& database,
                                    const std::stop_token& stop) {
  const auto web = [&](std::unique_ptr<WebApi> api) {
    return std::make_unique<WebSource>(config.web, std::move(api),
                                       make_http_client(config.web.tls, stop), database);
  };
  switch (config.kind) {
    case SourceKind::kFile:
      return std::make_unique<FileSource>(Shelf::on_disk(config.path), config.encoding, database);
    case SourceKind::kDevice:
      return std::make_unique<DeviceSource>(config.path, config.encoding, config.baud);
    case SourceKind::kAnu:
      return web(make_anu_api());
    case SourceKind::kAnuLegacy:
      return web(make_legacy_anu_api());
    case SourceKind::kCpu:
      break;
  }
  return std::make_unique<CpuSource>();
}

}  // namespace

FeedThread::FeedThread(SourceConfig config, Pool& pool, Database& database)
    : config_{std::move(config)},
      pool_{pool},
      inlet_{pool.add_inlet({config_.name, config_.entropy_millibits, config_.credit,
                             config_.required, [this] { wakeup_.ring(); }})},
      thread_{[this, &database](const std::stop_token& stop) {
        run(stop, database);
        reach(Phase::kStopped);
      }} {}

FeedThread::~FeedThread() {
  thread_.request_stop();
  thread_.join();
  pool_.remove_inlet(inlet_);
}

void FeedThread::run(const std::stop_token& stop, Database& database) {
  pthread_setname_np(pthread_self(), "qeep-source");
  const std::stop_callback wake{stop, [this] { wakeup_.ring(); }};
  Feed feed{config_, [&] { return make_source(config_, database, stop); }, pool_, inlet_, database};
  while (!stop.stop_requested()) {
    const Moment now = Moment::now();
    const NextStep next = feed.step(now);
    std::unique_lock lock{mutex_};
    status_ = feed.status();
    const auto commands = std::exchange(commands_, {});
    lock.unlock();

    for (const auto& command : commands) command(feed);
    if (!commands.empty() || next.at == now.steady) continue;
    reach(Phase::kSettled);
    wait_for(next);
  }
  feed.stop();
}

void FeedThread::wait_for(NextStep next) const {
  std::int64_t timeout = -1;
  if (next.at) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*next.at - Clock::now());
    timeout = std::clamp<std::int64_t>(left.count(), 0, INT32_MAX);
  }
  std::array<pollfd, 2> waits{{{wakeup_.fd(), POLLIN, 0}, {next.fd, POLLIN, 0}}};
  poll(waits.data(), waits.size(), static_cast<int>(timeout));
  if (waits[0].revents != 0) wakeup_.clear();
}

FeedStatus FeedThread::status() const {
  const std::scoped_lock lock{mutex_};
  return status_;
}

void FeedThread::post(std::function<void(Feed&)> command) {
  const std::scoped_lock lock{mutex_};
  commands_.push_back(std::move(command));
  wakeup_.ring();
}

void FeedThread::reach(Phase phase) {
  const std::scoped_lock lock{mutex_};
  phase_ = phase;
  phase_changed_.notify_all();
}

bool FeedThread::wait_until(Phase phase, Instant deadline) const {
  std::unique_lock lock{mutex_};
  return phase_changed_.wait_until(lock, deadline, [&] { return phase_ >= phase; });
}

void FeedThread::wait_until_settled(Instant deadline) const {
  wait_until(Phase::kSettled, deadline);
}

bool FeedThread::wait_until_stopped(Instant deadline) const {
  return wait_until(Phase::kStopped, deadline);
}

}  // namespace qeep
