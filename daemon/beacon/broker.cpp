#include "daemon/beacon/broker.h"

#include "base/log.h"
#include "daemon/beacon/ceremony_stream.h"

namespace qeep {

struct Broker::Inbox {
  // Past this, live messages are dropped: whoever sent one asks again.
  static constexpr std::size_t kMostLiveBytes = 16 * kMiB;

  void add_live(ByteView message) {
    const std::scoped_lock lock{mutex};
    if (live_bytes > kMostLiveBytes) return;
    live_bytes += arrived.live.emplace_back(message.begin(), message.end()).size() + sizeof(Bytes);
    if (arrived.live.size() == 1) wake();
  }

  void add_posts(std::vector<Bytes> messages) {
    const std::scoped_lock lock{mutex};
    std::ranges::move(messages, std::back_inserter(arrived.posts));
    if (!messages.empty()) wake();
  }

  void ask_for_exchange() {
    const std::scoped_lock lock{mutex};
    exchange_wanted = true;
    changed.notify_all();
  }

  std::mutex mutex;
  std::condition_variable_any changed;
  std::function<void()> wake;
  Arrivals arrived;
  std::size_t live_bytes = 0;
  bool exchange_wanted = false;
};

namespace {

using Listen = std::function<void(ByteView message)>;

std::string subject_of(const std::string& beacon, const beacon::Identity* to) {
  return fmt::format("qeep.{}.to.{}", beacon, to ? to_hex(*to) : "all");
}

// libnats owns `listen` until it has made its last call.
Result<std::shared_ptr<void>> subscribe(natsConnection* connection, const std::string& subject,
                                        Listen listen) {
  auto owned = std::make_unique<Listen>(std::move(listen));
  const auto on_message = [](natsConnection*, natsSubscription*, natsMsg* message, void* closure) {
    const Handle<natsMsg, natsMsg_Destroy> owner{message};
    (*static_cast<Listen*>(closure))(nats::data_of(message));
  };
  natsSubscription* made = nullptr;
  QEEP_TRY(nats::check(
      natsConnection_Subscribe(&made, connection, subject.c_str(), on_message, owned.get()),
      subject));
  natsSubscription_SetOnCompleteCB(
      made, [](void* closure) { delete static_cast<Listen*>(closure); }, owned.release());
  return std::shared_ptr<void>{made, natsSubscription_Destroy};
}

}  // namespace

Broker::Broker(BrokerSettings settings, std::string beacon, const beacon::Identity& own,
               std::function<void()> wake)
    : settings_{std::move(settings)},
      beacon_{std::move(beacon)},
      own_{own},
      inbox_{std::make_shared<Inbox>()} {
  inbox_->wake = std::move(wake);
  keep_posted({});
  thread_ = std::jthread{[this](const std::stop_token& stop) { run(stop); }};
}

Broker::~Broker() {
  thread_.request_stop();
  {
    const std::scoped_lock lock{mutex_, inbox_->mutex};
    inbox_->wake = [] {};
    if (connection_) natsConnection_Close(connection_.get());  // It ends a wait for the server.
  }
  thread_.join();
}

Broker::Arrivals Broker::take() {
  const std::scoped_lock lock{inbox_->mutex};
  inbox_->live_bytes = 0;
  return std::exchange(inbox_->arrived, {});
}

void Broker::send(const beacon::Identity* to, ByteView message) {
  std::unique_lock lock{mutex_};
  const std::shared_ptr<natsConnection> connection = connection_;
  lock.unlock();
  // libnats would otherwise keep it for later, when it is stale.
  if (natsConnection_Status(connection.get()) != NATS_CONN_STATUS_CONNECTED) return;
  natsConnection_Publish(connection.get(), subject_of(beacon_, to).c_str(), message.data(),
                         static_cast<int>(message.size()));
}

void Broker::keep_posted(std::vector<Bytes> messages) {
  auto hashed = std::make_shared<std::vector<Post>>();
  for (Bytes& message : messages) hashed->emplace_back(blake2b(message), std::move(message));
  {
    const std::scoped_lock lock{mutex_};
    to_post_ = std::move(hashed);
  }
  inbox_->ask_for_exchange();
}

std::string Broker::problem() const {
  const std::scoped_lock lock{mutex_};
  return problem_;
}

Status Broker::connect() {
  const std::shared_ptr<natsConnection> connection = QEEP_TRY(nats::connect(settings_));
  const Listen live = [inbox = inbox_](ByteView message) { inbox->add_live(message); };
  const Listen posted = [inbox = inbox_](ByteView) { inbox->ask_for_exchange(); };
  subscriptions_.clear();
  for (const auto& [subject, listen] : {std::pair{subject_of(beacon_, nullptr), live},
                                        {subject_of(beacon_, &own_), live},
                                        {CeremonyStream::subject_for(beacon_), posted}}) {
    subscriptions_.push_back(QEEP_TRY(subscribe(connection.get(), subject, listen)));
  }
  stream_ = std::make_unique<CeremonyStream>(connection, beacon_, settings_.replicas);
  const std::scoped_lock lock{mutex_};
  connection_ = connection;
  return Ok{};
}

Status Broker::exchange_posts(const std::stop_token& stop) {
  // A refusal of the credentials, or of a subject, closes the connection.
  if (natsConnection_IsClosed(connection_.get())) QEEP_TRY(connect());
  if (natsConnection_IsReconnecting(connection_.get())) {
    return unavailable("the connection is lost; check the servers and the network");
  }
  const auto read = [&] {
    std::vector<Bytes> messages;
    Status outcome = stream_->read(messages, stop);
    inbox_->add_posts(std::move(messages));
    return outcome;
  };
  QEEP_TRY(read());
  std::unique_lock lock{mutex_};
  const auto wanted = to_post_;
  lock.unlock();
  bool posted = false;
  for (const auto& [hash, message] : *wanted) {
    if (stream_->holds(hash)) continue;
    QEEP_TRY(stream_->post(hash, message));
    posted = true;
  }
  return posted ? read() : Ok{};
}

void Broker::run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "qeep-broker");
  for (bool notified = false; !stop.stop_requested();) {
    Status exchanged = exchange_posts(stop);
    // It explains a timeout, and so comes first.
    if (Status allowed = nats::close_if_forbidden(connection_.get()); !allowed) {
      exchanged = std::move(allowed);
    }
    const std::string problem = exchanged ? "" : exchanged.error().message;
    if (problem != this->problem() && !stop.stop_requested()) {
      log(exchanged ? Severity::kInfo : Severity::kWarning, "the beacon's broker: {}",
          exchanged ? "connected" : problem);
      const std::scoped_lock lock{mutex_};
      problem_ = problem;
    }
    // We hear of a post before the stream has stored it, so look once more soon after.
    const std::chrono::milliseconds pause{notified ? 50 : 1000};
    std::unique_lock lock{inbox_->mutex};
    notified = inbox_->changed.wait_for(
        lock, stop, pause, [this] { return std::exchange(inbox_->exchange_wanted, false); });
  }
}

}  // namespace qeep
