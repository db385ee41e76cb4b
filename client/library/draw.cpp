#include "client/library/draw.h"

#include <sys/mman.h>

#include <ctime>

#include "client/library/failure.h"
#include "client/library/link.h"
#include "client/library/read_ahead.h"

namespace qeep::client {
namespace {

// All zeros in a new mapping, and again in a child.
struct Uninherited {
  bool link_is_ours;
  ReadAhead buffer;
};

Uninherited* map_uninherited() noexcept {
  constexpr std::size_t kSize = sizeof(Uninherited);
  void* memory = mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  // Some emulators accept all advice and follow none. Nonsense exposes them.
  constexpr int kNonsense = -1;
  if (madvise(memory, kSize, kNonsense) != 0 && madvise(memory, kSize, MADV_WIPEONFORK) == 0 &&
      madvise(memory, kSize, MADV_DONTDUMP) == 0) {
    return static_cast<Uninherited*>(memory);
  }
  munmap(memory, kSize);
  return nullptr;
}

// The coarse clocks cost a few nanoseconds, and of the two only this one counts a suspend.
ReadAhead::Time coarse_now() noexcept {
  timespec now{};
  QEEP_CHECK(clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0);
  return std::chrono::seconds{now.tv_sec} + std::chrono::nanoseconds{now.tv_nsec};
}

class ThreadState {
 public:
  ThreadState() = default;
  ThreadState(const ThreadState&) = delete;
  ThreadState& operator=(const ThreadState&) = delete;
  ~ThreadState() {
    if (!memory_) return;
    memory_->buffer.discard();
    munmap(memory_, sizeof *memory_);
  }

  int draw(MutableBytes out) noexcept {
    if (!memory_) return Link{}.fetch_mixed(out);
    if (!memory_->link_is_ours) {
      link_.close();
      memory_->link_is_ours = true;
    }
    if (out.size() > ReadAhead::kLargestRead) return link_.fetch_mixed(out);
    const ReadAhead::Time now = coarse_now();
    if (memory_->buffer.take(out, now)) return QEEP_OK;
    return memory_->buffer.refill_and_take(
        out, now, [this](MutableBytes room) { return link_.fetch_mixed(room); });
  }

 private:
  Uninherited* memory_ = map_uninherited();
  Link link_;
};

// Unlike a thread_local, a key's value can be made again when a later destructor asks for bytes.
std::optional<pthread_key_t> make_state_key() noexcept {
  pthread_key_t key{};
  const auto destroy = [](void* state) { delete static_cast<ThreadState*>(state); };
  if (pthread_key_create(&key, destroy) != 0) return std::nullopt;
  return key;
}

// Made as the library loads, because a fork could catch a lazy initialisation halfway.
const std::optional<pthread_key_t> state_key = make_state_key();

ThreadState* this_threads_state() noexcept {
  if (!state_key) return nullptr;
  if (void* known = pthread_getspecific(*state_key)) return static_cast<ThreadState*>(known);
  auto* made = new (std::nothrow) ThreadState;
  if (pthread_setspecific(*state_key, made) == 0) return made;
  delete made;
  return nullptr;
}

int wiped_on_failure(MutableBytes out, int code) noexcept {
  if (code != QEEP_OK) wipe(out);
  return code;
}

}  // namespace

int draw_mixed(MutableBytes out) noexcept {
  if (out.empty()) return QEEP_OK;
  ThreadState* state = this_threads_state();
  return wiped_on_failure(out, state ? state->draw(out) : Link{}.fetch_mixed(out));
}

int draw_full_entropy(MutableBytes out, std::chrono::milliseconds wait) noexcept {
  if (out.size() > kMaxStreamRequest || wait > kLongestWait) {
    wipe(out);
    return fail(QEEP_ERROR_ARGUMENT,
                "a full-entropy request is for 1 MiB and waits for a day at most; ask for less");
  }
  return out.empty() ? QEEP_OK : wiped_on_failure(out, fetch_full_entropy(out, wait));
}

}  // namespace qeep::client
