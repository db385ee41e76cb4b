#include "daemon/server/server.h"

#include <sys/epoll.h>
#include <sys/socket.h>

namespace qeep {

void Server::serve(Listener listener, ProtocolMaker make_protocol) {
  const Door& door = doors_.emplace_back(Door{std::move(listener), std::move(make_protocol)});
  QEEP_CHECK(loop_.watch(door.listener.fd(), EPOLLIN,
                         [this, &door](std::uint32_t) { accept_clients(door); }));
}

void Server::accept_clients(const Door& door) {
  constexpr int kPerTurn = 64;
  const int listener = door.listener.fd();
  for (int i = 0; i < kPerTurn; ++i) {
    Fd socket{accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
    if (socket) {
      welcome(std::move(socket), door.make_protocol());
    } else if (errno == EAGAIN) {
      return;
    } else if (errno != ECONNABORTED && errno != EINTR) {
      // Out of descriptors or memory. The listener stays readable, so waiting on it would spin.
      loop_.change(listener, 0);
      loop_.call_at(loop_.now() + std::chrono::milliseconds{100},
                    [this, listener] { loop_.change(listener, EPOLLIN); });
      return;
    }
  }
}

void Server::welcome(Fd socket, std::unique_ptr<Protocol> protocol) {
  const int fd = socket.get();
  std::optional<Peer> peer = Peer::of(fd);
  if (!peer) return;
  Allowances::Account* account = allowances_.admit(peer->uid);
  if (account == nullptr) {
    const auto words = protocol->farewell(Limit::kConnections, allowances_.connections_per_user());
    (void)send(fd, words.data(), words.size(), MSG_NOSIGNAL);
    return;
  }
  if (account->connections > Allowances::kWideConnections) {
    const int narrow = Allowances::kNarrowSendBuffer / 2;  // The kernel doubles it.
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &narrow, sizeof narrow);
  }
  Protocol& speaker = *protocol;
  auto connection = std::make_shared<Connection>(*this, std::move(socket), *std::move(peer),
                                                 *account, std::move(protocol));
  const auto handler = [raw = connection.get()](std::uint32_t events) { raw->on_events(events); };
  if (!loop_.watch(fd, EPOLLIN, handler)) return;
  connections_.emplace(fd, connection);
  speaker.greet(*connection);
}

void Server::await_turn(Connection& connection) {
  ready_.push(connection.peer().uid, connection.weak_from_this());
  schedule_turns();
}

void Server::schedule_turns() {
  if (!std::exchange(turns_scheduled_, true)) loop_.at_end_of_turn([this] { give_turns(); });
}

void Server::give_turns() {
  const Instant start = Clock::now();
  for (Instant now = start; !ready_.empty() && now < start + kSlice; now = Clock::now()) {
    if (const auto connection = ready_.pop().lock()) connection->take_turn(now + kSlice);
  }
  turns_scheduled_ = false;
  if (!ready_.empty()) schedule_turns();
}

// A client that stops reading keeps the buffer, so it has to fit the user's allowance.
void Server::borrow_buffer(const Allowances::Account& account, SecretBytes& buffer) {
  if (spare_.capacity() > buffer.capacity() && allowances_.has_room(account, spare_.capacity())) {
    spare_.swap(buffer);
  }
}

void Server::return_buffer(SecretBytes& buffer) {
  if (buffer.capacity() > spare_.capacity()) spare_.swap(buffer);
  buffer = SecretBytes{};
}

}  // namespace qeep
