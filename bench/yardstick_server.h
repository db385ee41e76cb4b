// Servers that do the least that their job allows, as yardsticks for the socket.
#pragma once

#include <atomic>
#include <functional>

#include "base/unix_address.h"
#include "programs.h"
#include "protocol/limits.h"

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
    if (pid_ == 0) setsid();  // As start() does.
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

// Speaks the byte stream, and serves a cached file as it is: it tests nothing, conditions nothing,
// and starts the file again at its end.
class FileReader {
 public:
  // What it does for each request.
  enum class Work : std::uint8_t { kNothing, kRead, kReadAndRecord };

  FileReader(const std::string& path, Work work)
      : file_{*open_input(path)},
        record_{creat((path + ".spent").c_str(), 0600)},
        size_{std::filesystem::file_size(path)},
        work_{work} {}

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
      if (work_ != Work::kNothing) fill(reply.last(size));
    }
    return write_all(client, replies).ok();
  }

 private:
  void fill(MutableBytes out) {
    const auto place = static_cast<off_t>(next_.fetch_add(out.size()) % (size_ - out.size()));
    QEEP_CHECK(pread(file_.get(), out.data(), out.size(), place) == std::ssize(out));
    if (work_ != Work::kReadAndRecord) return;
    // Without reading ahead, this is what it takes not to serve bytes again after a crash.
    QEEP_CHECK(pwrite(record_.get(), &place, sizeof place, 0) > 0 && fdatasync(record_.get()) == 0);
  }

  Fd file_;
  Fd record_;
  std::uint64_t size_;
  Work work_;
  std::atomic<std::uint64_t> next_ = 0;
};

}  // namespace qeep::bench
