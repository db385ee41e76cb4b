// Servers that do the least that their job allows, as yardsticks for the socket.
#pragma once

#include <atomic>
#include <functional>

#include "base/protocol.h"
#include "base/unix_address.h"
#include "programs.h"

namespace qeep::bench {

// A process of its own, with a thread that blocks on each client.
class BareServer {
 public:
  // Serves one read from a client. False once the client has gone.
  using Step = std::function<bool(int client)>;

  BareServer(std::size_t cores, const Step& step) {
    const Fd listener{socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    QEEP_CHECK(UnixAddress::of(path_)->bind(listener.get()) == 0);
    QEEP_CHECK(listen(listener.get(), SOMAXCONN) == 0);
    pid_ = fork_on(cores);
    while (pid_ == 0) {
      std::thread{[&step, client = Fd{accept(listener.get(), nullptr, nullptr)}] {
        while (step(client.get())) {
        }
      }}.detach();
    }
  }
  BareServer(const BareServer&) = delete;
  BareServer& operator=(const BareServer&) = delete;
  ~BareServer() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  client::Socket connect() const { return *client::Socket::connect(path_); }

 private:
  ScratchFolder folder_;
  std::string path_ = folder_.path + "/socket";
  pid_t pid_ = 0;
};

inline bool echo(int client) {
  std::array<std::uint8_t, 64> bytes{};
  const ssize_t count = recv(client, bytes.data(), bytes.size(), 0);
  return count > 0 && send(client, bytes.data(), count, MSG_NOSIGNAL) == count;
}

// Speaks the byte stream, and answers each request with one read of a cached file. It tests
// nothing, conditions nothing and records nothing, and starts the file again at its end.
class ReadEachRequest {
 public:
  explicit ReadEachRequest(const std::string& path)
      : file_{*open_input(path)}, size_{std::filesystem::file_size(path)} {}

  bool operator()(int client) {
    std::array<std::uint8_t, kKiB> requests{};
    const ssize_t count = recv(client, requests.data(), requests.size(), 0);
    if (count <= 0) return false;
    Bytes replies;
    for (ByteView rest = std::span{requests}.first(count); !rest.empty();
         rest = rest.subspan(StreamHeader::kSize)) {
      const std::uint32_t size = StreamHeader::read(rest.first<StreamHeader::kSize>()).size;
      replies.resize(replies.size() + StreamHeader::kSize + size);
      const MutableBytes reply = MutableBytes{replies}.last(StreamHeader::kSize + size);
      StreamHeader{size, 0}.write(reply.first<StreamHeader::kSize>());
      const auto place = static_cast<off_t>(next_.fetch_add(size) % (size_ - size));
      QEEP_CHECK(pread(file_.get(), reply.last(size).data(), size, place) == size);
    }
    return write_all(client, replies).ok();
  }

 private:
  Fd file_;
  std::uint64_t size_;
  std::atomic<std::uint64_t> next_ = 0;
};

}  // namespace qeep::bench
