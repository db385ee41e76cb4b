#include "sources/io/stream_reader.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>

#include <algorithm>
#include <array>
#include <thread>

#include "sources/io/read_size.h"
#include "sources/io/ring.h"

namespace qeep {
namespace {

// Reads from a FIFO or a serial port return what there is, so they may be of any size.
bool fills_reads(const Fd& device) {
  struct stat info{};
  return fstat(device.get(), &info) == 0 && S_ISCHR(info.st_mode) && isatty(device.get()) == 0;
}

StreamReader::Backlog backlog_in_kernel(const Fd& device) {
  constexpr int kFullTerminal = 4000;  // Its buffer holds 4,095 bytes, and more wait behind that.
  int bytes = 0;
  if (fills_reads(device) || ioctl(device.get(), FIONREAD, &bytes) != 0) return {};
  if (bytes >= kFullTerminal && tcflush(device.get(), TCIFLUSH) == 0) return {.is_cut = true};
  return {.bytes = static_cast<std::size_t>(bytes)};
}

Error stream_error(int code) {
  if (code == 0) return unavailable("the device reports the end of its data");
  return unavailable("cannot read: {}", errno_text(code));
}

void make_blocking(const Fd& device) {
  fcntl(device.get(), F_SETFL, fcntl(device.get(), F_GETFL) & ~O_NONBLOCK);
}

// Keeps a chain of linked reads in flight. Unlinked ones could finish out of order.
class RingStreamReader final : public StreamReader {
 public:
  RingStreamReader(Fd device, std::unique_ptr<Ring> ring)
      : device_{std::move(device)}, ring_{std::move(ring)} {
    make_blocking(device_);  // Some kernels would otherwise hand EAGAIN back.
  }
  RingStreamReader(const RingStreamReader&) = delete;
  RingStreamReader& operator=(const RingStreamReader&) = delete;

  // The kernel may write to a buffer until its read has completed. A linked read can be cancelled
  // only once it is the first of the chain.
  ~RingStreamReader() override {
    for (std::size_t i = next_; i < kChain; ++i) {
      for (collect_results(); !results_[i]; collect_results()) {
        ring_->queue_cancel(i);
        ring_->submit();
        std::this_thread::sleep_for(std::chrono::milliseconds{1});
      }
    }
  }

  Status read(std::size_t wanted, SecretBytes& into) override {
    if (next_ == kChain) start_chain(wanted);
    collect_results();
    for (; next_ < kChain && results_[next_]; ++next_) {
      if (next_ + 1 == kChain) size_.learn(buffer(0).size(), Clock::now() - started_);
      const int result = *results_[next_];
      if (result == -EINTR || result == -EAGAIN) continue;
      if (result <= 0) return stream_error(-result);
      const MutableBytes arrived = buffer(next_).first(result);
      into.append(arrived);
      wipe(arrived);
    }
    // The caller will wait on the ring if nothing came, so something must be in flight.
    if (next_ == kChain && into.empty()) start_chain(wanted);
    return Ok{};
  }

  Backlog backlog() override {
    Backlog backlog = backlog_in_kernel(device_);
    collect_results();
    for (std::size_t i = next_; i < kChain; ++i) {
      backlog.bytes += std::max(results_[i].value_or(0), 0);
    }
    return backlog;
  }

  int ready_fd() const override { return ring_->fd(); }
  std::string_view name() const override { return "io_uring"; }

 private:
  static constexpr std::size_t kChain = Ring::kReadsInFlight;

  MutableBytes buffer(std::size_t index) {
    const std::size_t size = buffers_.size() / kChain;
    return MutableBytes{buffers_}.subspan(index * size, size);
  }

  void collect_results() {
    while (const auto done = ring_->take_ready()) {
      if (done->tag != Ring::kCancelTag) results_[done->tag] = done->result;
    }
  }

  void start_chain(std::size_t wanted) {
    buffers_.clear();
    const std::size_t most = fills_reads_ ? size_.get() : ReadSize::kLargest;
    buffers_.extend(kChain * std::min(std::max(wanted / kChain, kKiB), most));
    started_ = Clock::now();
    for (std::size_t i = 0; i < kChain; ++i) {
      ring_->queue_read(i, device_.get(), buffer(i), Ring::kStreamOffset,
                        i + 1 < kChain ? Ring::Next::kFollows : Ring::Next::kOverlaps);
    }
    ring_->submit();
    results_ = {};
    next_ = 0;
  }

  Fd device_;
  bool fills_reads_ = fills_reads(device_);
  ReadSize size_;
  Instant started_;
  SecretBytes buffers_;
  std::unique_ptr<Ring> ring_;
  std::array<std::optional<int>, kChain> results_;
  std::size_t next_ = kChain;  // The first read of the chain that has not been taken.
};

class PlainStreamReader final : public StreamReader {
 public:
  explicit PlainStreamReader(Fd device) : device_{std::move(device)} {}

  Status read(std::size_t wanted, SecretBytes& into) override {
    pollfd ready{device_.get(), POLLIN, 0};
    if (poll(&ready, 1, 0) <= 0) return Ok{};
    const std::size_t size = std::min(wanted, fills_reads_ ? size_.get() : ReadSize::kLargest);
    const Instant started = Clock::now();
    const ssize_t count = ::read(device_.get(), into.extend(size).data(), size);
    const int code = count < 0 ? errno : 0;
    if (count > 0) size_.learn(size, Clock::now() - started);
    into.drop_back(size - std::max<ssize_t>(count, 0));
    // A driver without poll, as for /dev/hwrng, always looks ready. Waiting on it would spin.
    if (code == EAGAIN) make_blocking(device_);
    if (count > 0 || code == EAGAIN || code == EINTR) return Ok{};
    return stream_error(code);
  }

  Backlog backlog() override { return backlog_in_kernel(device_); }
  int ready_fd() const override { return device_.get(); }
  std::string_view name() const override { return "plain"; }

 private:
  Fd device_;
  bool fills_reads_ = fills_reads(device_);
  ReadSize size_;
};

}  // namespace

std::unique_ptr<StreamReader> StreamReader::create(Fd device) {
  if (auto ring = Ring::create()) {
    return std::make_unique<RingStreamReader>(std::move(device), std::move(ring));
  }
  return std::make_unique<PlainStreamReader>(std::move(device));
}

}  // namespace qeep
