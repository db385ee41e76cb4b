#include "daemon/workers/workers.h"

#include <sched.h>
#include <unistd.h>

namespace qeep {
namespace {

// It gains nothing from company, and can take a long time.
bool runs_alone(const Job& job) {
  return std::holds_alternative<ScheduleJob>(job) || std::holds_alternative<LoneJob>(job);
}

// However low its priority, Linux may leave a worker on a core until the next tick, milliseconds
// away, while the loop or a client waits there. So a worker offers the core between pieces,
// and between batches.
std::vector<varlink::Answer> answer_in_pieces(const Vrf& vrf, std::span<const Job> jobs) {
  constexpr std::size_t kPiece = 8;  // It fills the widest lanes.
  std::vector<varlink::Answer> answers;
  for (std::size_t done = 0; done < jobs.size(); done += kPiece) {
    if (done != 0) sched_yield();
    auto piece = answer_jobs(vrf, jobs.subspan(done, std::min(kPiece, jobs.size() - done)));
    std::ranges::move(piece, std::back_inserter(answers));
  }
  return answers;
}

}  // namespace

Workers::Workers(EventLoop& loop, const Vrf& vrf, std::size_t threads)
    : loop_{loop}, vrf_{vrf}, free_{threads} {
  threads_.reserve(threads);
  for (std::size_t i = 0; i < threads; ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
}

void Workers::add(varlink::Call& call, varlink::LateAnswer late, Job job) {
  if (arrived_.empty()) loop_.at_end_of_turn([this] { hand_over(); });
  arrived_.push_back({call.peer().uid, reinterpret_cast<std::uintptr_t>(&call.connection()),
                      std::move(late), std::move(job)});
}

WorkCounts Workers::counts() const {
  const std::scoped_lock lock{mutex_};
  return counts_;
}

void Workers::hand_over() {
  {
    const std::scoped_lock lock{mutex_};
    waiting_ += arrived_.size();
    for (Waiting& job : arrived_) queue_.push(job.user, job.connection, std::move(job));
  }
  arrived_.clear();
  wake_.notify_one();
}

Workers::Batch Workers::take_batch() {
  Batch batch;
  const std::size_t size = batch_size(waiting_, free_, vrf_.lanes());
  const std::uint64_t merged_before = counts_.proofs + counts_.verifications;
  while (batch.jobs.size() < size && !queue_.empty()) {
    Waiting next = queue_.pop();
    --waiting_;
    if (next.late.abandoned()) continue;
    batch.places.push_back(std::move(next.late));
    const Job& job = batch.jobs.emplace_back(std::move(next.job));
    if (const auto* schedule = std::get_if<ScheduleJob>(&job)) {
      counts_.slots += schedule->asked.slots;
    }
    if (runs_alone(job)) break;
    ++(std::holds_alternative<ProveJob>(job) ? counts_.proofs : counts_.verifications);
  }
  if (counts_.proofs + counts_.verifications != merged_before) ++counts_.batches;
  return batch;
}

void Workers::answer(const Batch& batch, std::size_t first, std::size_t count) {
  const auto own = std::span{batch.places}.subspan(first, count);
  loop_.post([places = std::vector(own.begin(), own.end()),
              answers = answer_in_pieces(vrf_, std::span{batch.jobs}.subspan(first, count))] {
    for (std::size_t i = 0; i < places.size(); ++i) places[i].give(answers[i]);
  });
}

void Workers::work(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "qeep-worker");
  // At the loop's own priority, a worker would keep it off the core for milliseconds at a time.
  [[maybe_unused]] const int lowered = nice(19);
  std::unique_lock lock{mutex_};
  while (wake_.wait(lock, stop, [this] { return waiting_ != 0; }) && !stop.stop_requested()) {
    Batch batch = take_batch();
    --free_;
    const bool more = waiting_ != 0;
    lock.unlock();
    if (more) wake_.notify_one();
    // Only the last job can be one that runs alone, and the others do not wait for it.
    const bool slow = !batch.jobs.empty() && runs_alone(batch.jobs.back());
    const std::size_t quick = batch.jobs.size() - (slow ? 1 : 0);
    if (quick != 0) answer(batch, 0, quick);
    if (slow) answer(batch, quick, 1);
    batch.jobs.clear();
    if (more) sched_yield();
    lock.lock();
    ++free_;
  }
}

}  // namespace qeep
