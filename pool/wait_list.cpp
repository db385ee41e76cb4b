#include "pool/wait_list.h"

#include "base/text.h"

namespace qeep {
namespace {

// How long an abandoned request can linger.
constexpr auto kLookInterval = std::chrono::seconds{1};

}  // namespace

std::optional<Result<Draw>> WaitList::attempt(const FullEntropyRequest& request, Instant now) {
  if (const Status serving = pool_.check_serving(); !serving) return serving.error();
  if (pool_.stock() >= request.size) {
    SecretBytes bytes;
    if (auto sources = generator_.full_entropy(bytes.extend(request.size), now)) {
      return Draw{std::move(bytes), *std::move(sources)};
    }
  }
  if (const Status reachable = pool_.check_reachable(request.size); !reachable) {
    return reachable.error();
  }
  if (now < request.deadline) return std::nullopt;
  return unavailable("the sources did not deliver {} full-entropy bytes in time ({} are ready): {}",
                     format_count(request.size), format_count(pool_.stock()),
                     pool_.describe_credit());
}

void WaitList::add(FullEntropyRequest request, Instant now) {
  auto outcome = attempt(request, now);
  if (!outcome) {
    // The pool reports changes only while something waits, so look again after telling it.
    pool_.set_waiting(waiting_bytes_ + request.size, now);
    outcome = attempt(request, now);
    if (outcome) pool_.set_waiting(waiting_bytes_, now);
  }
  if (outcome) {
    request.done(*std::move(outcome));
    return;
  }
  waiting_bytes_ += request.size;
  next_look_ = std::min({next_look_, request.deadline, now + kLookInterval});
  requests_.push_back(std::move(request));
}

// Oldest first, but a request that does not fit yet holds up no other.
void WaitList::serve(Instant now) {
  std::vector<std::pair<FullEntropyRequest, Result<Draw>>> finished;
  next_look_ = Instant::max();
  for (auto request = requests_.begin(); request != requests_.end();) {
    const bool abandoned = request->abandoned();
    auto outcome = abandoned ? std::nullopt : attempt(*request, now);
    if (!abandoned && !outcome) {
      next_look_ = std::min({next_look_, request->deadline, now + kLookInterval});
      ++request;
      continue;
    }
    waiting_bytes_ -= request->size;
    pool_.set_waiting(waiting_bytes_, now);
    if (outcome) finished.emplace_back(std::move(*request), *std::move(outcome));
    request = requests_.erase(request);
  }
  for (auto& [request, outcome] : finished) request.done(std::move(outcome));
}

std::optional<Instant> WaitList::next_look() const {
  if (requests_.empty()) return std::nullopt;
  return next_look_;
}

}  // namespace qeep
