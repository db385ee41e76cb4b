#include "beacon/coordinator.h"

namespace qeep::beacon {
namespace {

constexpr auto kShunForSilence = std::chrono::seconds{30};
constexpr int kUsualTimesInAWait = 4;
constexpr Duration kLongestUsualTime = std::chrono::seconds{1};

}  // namespace

Coordinator::Coordinator(const Seat& seat, Done done) : seat_{seat}, done_{std::move(done)} {
  expect({});
}

void Coordinator::expect(Duration usual) {
  const Duration least = std::chrono::milliseconds{100 + 4 * seat_.group.threshold};
  usual_ = std::max(least, std::min(usual, kLongestUsualTime));
}

void Coordinator::shun(Index cheat) {
  cheats_.insert(cheat);
  needs_cheats_ = false;
}

void Coordinator::start(const Bytes& alpha, Instant now) {
  if (jobs_.contains(alpha)) return;
  const Input input{seat_.group, alpha};
  const Partial own = make_partial(seat_.group, seat_.share, input, seat_.random);
  attempt(jobs_.emplace(alpha, Job{input, own}).first->second, now);
}

void Coordinator::attempt(Job& job, Instant now) {
  job.offers.clear();
  job.joint.reset();
  job.responses.clear();
  job.began = now;
  job.patience = kUsualTimesInAWait * usual_;
  job.deadline = now + job.patience;
  seat_.send(Seat::kEveryone, Request{job.input.alpha, job.own});
}

void Coordinator::on_commitment(Index member, const Commitment& commitment, Instant now) {
  const auto found = jobs_.find(commitment.alpha);
  if (found == jobs_.end() || commitment.coordinator != seat_.identity_of(seat_.share.member)) {
    return;
  }
  Job& job = found->second;
  if (job.joint || now < shunned_until_[member] || shuns_as_cheat(member) ||
      job.spent.contains(commitment.nonces)) {
    return;
  }
  if (!check_partial(seat_.group, member, job.input, commitment.partial)) {
    seat_.accuse(member, "it sent an invalid part of a proof");
  } else if (!check_nonce_points(commitment.nonces)) {
    seat_.accuse(member, "it sent a nonce that is zero, or is no point on the curve");
  } else {
    job.offers[member] = {member, commitment.partial, commitment.nonces};
    if (job.offers.size() == seat_.group.threshold) send_package(job, now);
  }
}

void Coordinator::send_package(Job& job, Instant now) {
  Package package{job.input.alpha};
  for (const auto& [member, offer] : job.offers) {
    package.signers.push_back(offer);
    job.spent.insert(offer.nonces);
  }
  job.joint = *JointProof::open(seat_.group, job.input, package.signers);
  job.deadline = now + job.patience;
  seat_.send(Seat::kEveryone, std::move(package));
}

void Coordinator::on_response(Index member, const Response& response, Instant now) {
  for (auto& [alpha, job] : jobs_) {
    if (!job.joint || job.joint->id() != response.package) continue;
    if (!job.offers.contains(member) || job.responses.contains(member)) return;
    if (!job.joint->check_response(seat_.group, member, response.y)) {
      seat_.accuse(member, "it sent an invalid response for a joint proof");
      return;
    }
    job.responses.emplace(member, response.y);
    if (job.responses.size() == job.offers.size()) finish(jobs_.extract(alpha).mapped(), now);
    return;
  }
}

void Coordinator::finish(const Job& job, Instant now) {
  expect(2 * (now - job.began));
  Scalar sum;
  for (const auto& [member, y] : job.responses) sum += y;
  const Proof proof = job.joint->finish(sum);
  const auto output =
      Vrf::best().verify({Suite::kEll2, seat_.group.public_key, job.input.alpha, proof});
  QEEP_CHECK(output.has_value());  // Every part of it has been checked.
  done_(job.input.alpha, proof, *output);
}

void Coordinator::give_up(const Job& job, Instant now) {
  expect(std::max(usual_, 2 * job.patience / kUsualTimesInAWait));
  if (!job.joint) {
    // There were too few without the shunned.
    needs_cheats_ = true;
    shunned_until_.clear();
    return;
  }
  for (const auto& [member, offer] : job.offers) {
    if (job.responses.contains(member)) continue;
    shunned_until_[member] = now + kShunForSilence;
  }
}

Instant Coordinator::step(Instant now) {
  Instant next = Instant::max();
  for (auto& [alpha, job] : jobs_) {
    if (job.deadline <= now) {
      give_up(job, now);
      attempt(job, now);
    }
    next = std::min(next, job.deadline);
  }
  return next;
}

}  // namespace qeep::beacon
