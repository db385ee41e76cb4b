#include "daemon/vrf/workers.h"

#include <unistd.h>

namespace qeep {
namespace {

// It gains nothing from company, and can take a long time.
bool runs_alone(const VrfJob& job) {
  return std::holds_alternative<ScheduleJob>(job) || std::holds_alternative<KeyJob>(job);
}

}  // namespace

VrfWorkers::VrfWorkers(EventLoop& loop, const Vrf& vrf, std::size_t threads)
    : loop_{loop}, vrf_{vrf}, free_{threads} {
  threads_.reserve(threads);
  for (std::size_t i = 0; i < threads; ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
}

void VrfWorkers::submit(varlink::Call& call, VrfJob job, std::size_t cost) {
  if (!call.connection().has_room(cost)) {
    call.answer(varlink::Answer::over_share());
    return;
  }
  if (arrived_.empty()) loop_.at_end_of_turn([this] { hand_over(); });
  arrived_.push_back({call.peer().uid, reinterpret_cast<std::uintptr_t>(&call.connection()),
                      call.defer(Order::kOverlap, cost), std::move(job)});
}

VrfCounts VrfWorkers::counts() const {
  const std::scoped_lock lock{mutex_};
  return counts_;
}

void VrfWorkers::hand_over() {
  {
    const std::scoped_lock lock{mutex_};
    waiting_ += arrived_.size();
    for (Waiting& job : arrived_) queue_.push(job.user, job.connection, std::move(job));
  }
  arrived_.clear();
  wake_.notify_one();
}

VrfWorkers::Share VrfWorkers::take_share() {
  Share share;
  const std::size_t size = share_of(waiting_, free_, vrf_.lanes());
  const std::uint64_t merged_before = counts_.proofs + counts_.verifications;
  while (share.jobs.size() < size && !queue_.empty()) {
    Waiting next = queue_.pop();
    --waiting_;
    if (next.late.abandoned()) continue;
    share.places.push_back(std::move(next.late));
    const VrfJob& job = share.jobs.emplace_back(std::move(next.job));
    if (const auto* schedule = std::get_if<ScheduleJob>(&job)) counts_.slots += schedule->slots;
    if (runs_alone(job)) break;
    ++(std::holds_alternative<ProveJob>(job) ? counts_.proofs : counts_.verifications);
  }
  if (counts_.proofs + counts_.verifications != merged_before) ++counts_.batches;
  return share;
}

void VrfWorkers::answer(const Share& share, std::size_t first, std::size_t count) {
  const auto own = std::span{share.places}.subspan(first, count);
  loop_.post([places = std::vector(own.begin(), own.end()),
              answers = answer_jobs(vrf_, std::span{share.jobs}.subspan(first, count))] {
    for (std::size_t i = 0; i < places.size(); ++i) places[i].give(answers[i]);
  });
}

void VrfWorkers::work(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "vrf");
  // At the loop's own priority, a worker would keep it off the core for milliseconds at a time.
  [[maybe_unused]] const int lowered = nice(19);
  std::unique_lock lock{mutex_};
  while (wake_.wait(lock, stop, [this] { return waiting_ != 0; }) && !stop.stop_requested()) {
    Share share = take_share();
    --free_;
    const bool more = waiting_ != 0;
    lock.unlock();
    if (more) wake_.notify_one();
    // Only the last job can be one that runs alone, and the others do not wait for it.
    const bool slow = !share.jobs.empty() && runs_alone(share.jobs.back());
    const std::size_t quick = share.jobs.size() - (slow ? 1 : 0);
    if (quick != 0) answer(share, 0, quick);
    if (slow) answer(share, quick, 1);
    share.jobs.clear();
    lock.lock();
    ++free_;
  }
}

}  // namespace qeep
