#include "sources/device_source.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <termios.h>

#include <algorithm>
#include <array>

namespace qeep {
namespace {

constexpr std::size_t kDeviceStartUp = 1024;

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
  SystemPort(std::string path, std::optional<std::uint32_t> baud)
      : path_{std::move(path)}, baud_{baud} {}

  const std::string& path() const override { return path_; }

  Result<std::unique_ptr<StreamReader>> open() override {
    struct stat info{};
    if (stat(path_.c_str(), &info) != 0) return unavailable("{}; is it plugged in?", errno_text());
    // A file read as a device would be spent again at every start.
    if (!S_ISCHR(info.st_mode) && !S_ISFIFO(info.st_mode)) {
      return bad_input("not a character device or FIFO; use kind = \"file\"");
    }
    // Read-only, a FIFO without a writer would report its end over and over.
    const bool fifo = S_ISFIFO(info.st_mode);
    node_ = {info.st_dev, info.st_ino};
    Fd device{
        ::open(path_.c_str(), (fifo ? O_RDWR : O_RDONLY) | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
    if (!device || (isatty(device.get()) == 1 && !make_raw(device.get(), baud_))) {
      return unavailable("{}; qeepd's user must be able to read{} it", errno_text(),
                         fifo ? " and write" : "");
    }
    if (fstat(device.get(), &info) != 0 || S_ISREG(info.st_mode)) {
      return unavailable("it was replaced while it was being opened");
    }
    return StreamReader::create(std::move(device));
  }

  bool was_replaced() const override {
    struct stat info{};
    return stat(path_.c_str(), &info) != 0 || node_ != decltype(node_){info.st_dev, info.st_ino};
  }

 private:
  std::string path_;
  std::optional<std::uint32_t> baud_;
  std::pair<std::uint64_t, std::uint64_t> node_;  // The device and inode that path_ named.
};

}  // namespace

DeviceSource::DeviceSource(std::string path, SampleEncoding encoding,
                           std::optional<std::uint32_t> baud)
    : DeviceSource{std::make_unique<SystemPort>(std::move(path), baud), std::move(encoding)} {}

bool DeviceSource::is_standard_baud(std::uint32_t baud) { return speed_for(baud).has_value(); }

Stall DeviceSource::close_device(Stall::Kind kind, const Error& error) {
  reader_.reset();
  framer_.reset();
  unchecked_.clear();
  stale_bytes_ = 0;
  bytes_before_gap_ = 0;
  return {kind, error.at(port_->path()).message};
}

std::optional<Stall> DeviceSource::open_device() {
  auto opened = port_->open();
  if (!opened) {
    const bool lasting = opened.error().kind == ErrorKind::kBadInput;
    return close_device(lasting ? Stall::Kind::kRefused : Stall::Kind::kUnreachable,
                        opened.error());
  }
  reader_ = *std::move(opened);
  reader_name_ = reader_->name();
  return std::nullopt;
}

// A serial port that is not read overflows. That matters to words even when no test is due.
void DeviceSource::measure_backlog(Instant now) {
  const bool has_rested = now - std::exchange(last_read_, now) > std::chrono::seconds{1};
  if (!must_mark_ && !(has_rested && framer_ && framer_->can_slip())) return;
  const StreamReader::Backlog backlog = reader_->backlog();
  if (std::exchange(must_mark_, false)) stale_bytes_ = backlog.bytes + unchecked_.size();
  if (!backlog.is_cut) return;
  stale_bytes_ = 0;
  bytes_before_gap_ = backlog.bytes;
  unchecked_.clear();
  has_gap_ = true;
  if (framer_) framer_->lose_place();
}

Status DeviceSource::decode(SecretBytes arrived, Delivery& delivery) {
  const std::size_t dropped = std::min(bytes_before_gap_, arrived.size());
  bytes_before_gap_ -= dropped;
  arrived.drop_front(dropped);
  if (!framer_) {
    unchecked_.append(arrived);
    if (unchecked_.size() < kDeviceStartUp) return Ok{};
    arrived = std::move(unchecked_);
    const ByteView start = ByteView{arrived}.first(std::min(arrived.size(), kCaptureStartBytes));
    QEEP_TRY(check_capture_start(start, encoding_));
    framer_.emplace(encoding_);
    has_gap_ = true;
  }
  if (std::exchange(has_gap_, false)) delivery.start_up = kDeviceStartUp;
  const std::size_t stale = std::min(stale_bytes_, arrived.size());
  stale_bytes_ -= stale;
  QEEP_TRY(framer_->feed(ByteView{arrived}.first(stale), delivery.samples));
  delivery.stale = delivery.samples.size();
  return framer_->feed(ByteView{arrived}.subspan(stale), delivery.samples);
}

Pulled DeviceSource::pull(Demand demand, Moment now) {
  using enum Stall::Kind;
  if (!reader_) {
    if (auto stall = open_device()) return *std::move(stall);
  }
  if (port_->was_replaced()) return close_device(kUnreachable, unavailable("it was removed"));
  measure_backlog(now.steady);
  SecretBytes arrived;
  if (const Status read = reader_->read(demand.samples, arrived); !read) {
    return close_device(kUnreachable, read.error());
  }
  if (arrived.empty()) {
    return Stall{kWaiting, port_->path() + ": no data is arriving; check the device or its writer"};
  }

  Delivery delivery;
  if (const Status decoded = decode(std::move(arrived), delivery); !decoded) {
    return close_device(kRefused, decoded.error());
  }
  return delivery;
}

bool DeviceSource::reframe() {
  if (!framer_ || !framer_->can_slip()) return false;
  framer_->lose_place();
  return true;
}

SourceFacts DeviceSource::facts() const {
  SourceFacts facts{.reader = reader_name_};
  if (framer_ && framer_->damaged() > 0) {
    facts.note = fmt::format("damaged text was skipped in {} place{}", framer_->damaged(),
                             framer_->damaged() == 1 ? "" : "s");
  }
  return facts;
}

Watch DeviceSource::watch(Interest interest) const {
  if (!reader_) return {};
  return {interest == Interest::kChanges ? -1 : reader_->ready_fd(),
          std::chrono::seconds{2}};  // The interval is for was_replaced().
}

}  // namespace qeep
