#include "sources/devices/port.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <termios.h>

#include <algorithm>
#include <array>

#include "sources/devices/protocols.h"

namespace qeep {
namespace {

constexpr std::array<std::pair<std::uint32_t, speed_t>, 14> kSpeeds{{{300, B300},
                                                                     {1200, B1200},
                                                                     {2400, B2400},
                                                                     {9600, B9600},
                                                                     {19200, B19200},
                                                                     {38400, B38400},
                                                                     {57600, B57600},
                                                                     {115200, B115200},
                                                                     {230400, B230400},
                                                                     {460800, B460800},
                                                                     {921600, B921600},
                                                                     {1000000, B1000000},
                                                                     {2000000, B2000000},
                                                                     {3000000, B3000000}}};

std::optional<speed_t> speed_for(std::uint32_t baud) {
  const auto* found = std::ranges::find(kSpeeds, baud, &std::pair<std::uint32_t, speed_t>::first);
  return found == kSpeeds.end() ? std::nullopt : std::optional{found->second};
}

// A port's default mode echoes, rewrites line ends and swallows control bytes.
bool make_raw(int port, std::optional<std::uint32_t> baud) {
  termios mode{};
  if (tcgetattr(port, &mode) != 0) return false;
  cfmakeraw(&mode);
  mode.c_iflag &= ~(IXOFF | IXANY | IUCLC);
  mode.c_cflag |= CLOCAL | CREAD;
  if (baud) cfsetspeed(&mode, speed_for(*baud).value());
  return tcsetattr(port, TCSAFLUSH, &mode) == 0;
}

class SystemPort final : public DevicePort {
 public:
  SystemPort(PortSettings settings, std::stop_token stop)
      : settings_{std::move(settings)}, stop_{std::move(stop)} {}

  const std::string& path() const override { return settings_.path; }

  Result<std::unique_ptr<StreamReader>> open() override {
    struct stat info{};
    if (stat(path().c_str(), &info) != 0) {
      return unavailable("{}; is the device plugged in?", errno_text());
    }
    // A file read as a device would be spent again at every start.
    if (!S_ISCHR(info.st_mode) && !S_ISFIFO(info.st_mode)) {
      return bad_input(
          "not a character device or FIFO; for a file or a folder, use kind = \"file\"");
    }
    // Read-only, a FIFO without a writer would report its end over and over.
    const bool writes = S_ISFIFO(info.st_mode) || settings_.protocol != nullptr;
    node_ = {info.st_dev, info.st_ino};
    Fd device{
        ::open(path().c_str(), (writes ? O_RDWR : O_RDONLY) | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
    if (!device || (isatty(device.get()) == 1 && !make_raw(device.get(), settings_.baud))) {
      return unavailable("{}; qeepd's user must be able to read{} it", errno_text(),
                         writes ? " and write" : "");
    }
    if (fstat(device.get(), &info) != 0 || S_ISREG(info.st_mode)) {
      return unavailable("the device was replaced while it was being opened");
    }
    if (settings_.protocol == nullptr) return StreamReader::create(std::move(device));
    if (isatty(device.get()) == 0) {
      return bad_input("not a serial port; remove the protocol setting");
    }
    return settings_.protocol->start({std::move(device), stop_}, settings_.mode);
  }

  bool was_replaced() const override {
    struct stat info{};
    return stat(path().c_str(), &info) != 0 || node_ != decltype(node_){info.st_dev, info.st_ino};
  }

 private:
  PortSettings settings_;
  std::stop_token stop_;
  std::pair<std::uint64_t, std::uint64_t> node_;  // The device and inode that the path named.
};

}  // namespace

bool is_standard_baud(std::uint32_t baud) { return speed_for(baud).has_value(); }

std::unique_ptr<DevicePort> system_port(PortSettings settings, std::stop_token stop) {
  return std::make_unique<SystemPort>(std::move(settings), std::move(stop));
}

}  // namespace qeep
