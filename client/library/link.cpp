#include "client/library/link.h"

#include <sys/stat.h>

#include "client/library/failure.h"

namespace qeep::client {
namespace {

constexpr std::size_t kLargestPiece = 128 * kKiB;
// What the daemon still serves to a user whose allowance of its buffers is in use.
constexpr std::size_t kAlwaysServed = 4 * kKiB;

Result<StreamStatus> ask(ByteStream& stream, MutableBytes out, Grade grade) {
  QEEP_TRY(stream.request(out.size(), grade));
  return stream.receive(out);
}

int code_of(const Result<StreamStatus>& status) {
  if (!status) return fail(status.error());
  switch (*status) {
    case StreamStatus::kOk:
      return QEEP_OK;
    case StreamStatus::kNotEnoughEntropy:
      return fail(QEEP_ERROR_ENTROPY,
                  "qeepd's sources cannot back this request now; `qeep status` says why");
    case StreamStatus::kNotPermitted:
      return fail(QEEP_ERROR_PERMISSION,
                  "full-entropy bytes are for qeepd's full_entropy_group; join it, or ask for "
                  "mixed bytes");
    case StreamStatus::kOverAllowance:
      return fail(QEEP_ERROR_DAEMON,
                  "this user's connections to qeepd hold too many unread replies; try again");
    default:
      return fail(QEEP_ERROR_DAEMON, "qeepd refused the request; is it of another release?");
  }
}

}  // namespace

std::optional<Link::Identity> Link::identity_of(int fd) noexcept {
  struct stat facts{};
  if (fstat(fd, &facts) != 0) return std::nullopt;
  return Identity{facts.st_dev, facts.st_ino};
}

void Link::forget_if_taken() noexcept {
  if (!stream_ || (identity_ && identity_of(stream_->socket().fd()) == identity_)) return;
  stream_->socket().disown();
  stream_.reset();
}

void Link::close() noexcept {
  guarded([this] {  // Closing is a point where a thread can be cancelled.
    forget_if_taken();
    stream_.reset();
    return QEEP_OK;
  });
}

// The stream is kept only after a whole exchange, so a reply is never read from its middle.
Result<StreamStatus> Link::exchange(MutableBytes out) {
  forget_if_taken();
  if (std::optional<ByteStream> kept = std::exchange(stream_, std::nullopt)) {
    if (const Result<StreamStatus> status = ask(*kept, out, Grade::kMixed)) {
      stream_ = std::move(kept);
      return *status;
    }
  }
  ByteStream fresh = QEEP_TRY(ByteStream::open(find_socket(std::nullopt), {}));
  const StreamStatus status = QEEP_TRY(ask(fresh, out, Grade::kMixed));
  identity_ = identity_of(fresh.socket().fd());
  stream_ = std::move(fresh);
  return status;
}

int Link::fetch_mixed(MutableBytes out) noexcept {
  return guarded([&]() -> int {
    std::size_t largest = kLargestPiece;
    while (!out.empty()) {
      const MutableBytes piece = out.first(std::min(out.size(), largest));
      const Result<StreamStatus> status = exchange(piece);
      if (status && *status == StreamStatus::kOverAllowance && piece.size() > kAlwaysServed) {
        largest = kAlwaysServed;
        continue;
      }
      if (const int code = code_of(status); code != QEEP_OK) return code;
      out = out.subspan(piece.size());
    }
    return QEEP_OK;
  });
}

int fetch_full_entropy(MutableBytes out, std::chrono::milliseconds wait) noexcept {
  return guarded([&] {
    Result<ByteStream> stream = ByteStream::open(find_socket(std::nullopt), wait);
    return stream ? code_of(ask(*stream, out, Grade::kFullEntropy)) : fail(stream.error());
  });
}

}  // namespace qeep::client
