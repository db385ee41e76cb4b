#include "daemon/server/listener.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include <filesystem>

#include "base/unix_address.h"

namespace qeep {
namespace {

Fd new_socket() { return Fd{socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)}; }

// Removes the socket that a killed daemon left, and nothing else.
Status clear_stale_socket(const std::string& path, const UnixAddress& address) {
  struct stat info{};
  if (lstat(path.c_str(), &info) != 0) return Ok{};
  if (!S_ISSOCK(info.st_mode)) {
    return bad_input("this path exists and is not a socket; move it, or choose another path");
  }
  if (address.connect(new_socket().get()) == 0 || errno == EAGAIN) {
    return unavailable(
        "another daemon is listening here; stop that daemon, or choose another socket");
  }
  if (errno == ECONNREFUSED) unlink(path.c_str());
  return Ok{};
}

}  // namespace

Result<Listener> Listener::bind(const std::string& path) {
  const UnixAddress address = QEEP_TRY(UnixAddress::of(path).at(path));
  const std::filesystem::path folder = std::filesystem::path{path}.parent_path();
  std::error_code reported_by_bind;
  if (std::filesystem::create_directories(folder, reported_by_bind)) chmod(folder.c_str(), 0755);
  QEEP_TRY(clear_stale_socket(path, address).at(path));

  Fd socket = new_socket();
  if (!socket || address.bind(socket.get()) != 0 || chmod(path.c_str(), 0666) != 0 ||
      listen(socket.get(), SOMAXCONN) != 0) {
    return unavailable(
        "{}: cannot listen here: {}; choose a socket in a folder that you can write to", path,
        errno_text());
  }
  return Listener{std::move(socket), path};
}

Result<std::optional<Listener>> Listener::activated() {
  const int count = sd_listen_fds(1);
  if (count <= 0) return std::nullopt;
  if (count > 1 || sd_is_socket_unix(SD_LISTEN_FDS_START, SOCK_STREAM, 1, nullptr, 0) <= 0) {
    return bad_input("the socket unit must have one ListenStream= with a path, and Accept=no");
  }
  fcntl(SD_LISTEN_FDS_START, F_SETFL, O_NONBLOCK);
  return Listener{Fd{SD_LISTEN_FDS_START}, ""};
}

Listener::~Listener() {
  if (socket_ && !path_.empty()) unlink(path_.c_str());
}

}  // namespace qeep
