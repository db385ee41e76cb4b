#include "daemon/workers/jobs.h"

namespace qeep {
namespace {

using protocol::Served;
using varlink::Answer;

Served<Ok> bind_before_use(const StoredKey& key) {
  return or_refuse(protocol::ErrorCode::kKeyUnavailable, key.bind_seed());
}

Served<protocol::LeaderSlots> run_schedule(const Vrf& vrf, const ScheduleJob& job) {
  const protocol::Schedule& asked = job.asked;
  LotteryRules rules{asked.nonce, asked.stake};
  rules.f = asked.f.value_or(rules.f);
  rules.d = asked.d.value_or(rules.d);
  rules.tpraos = asked.tpraos.value_or(false);
  rules.epoch_start = asked.epoch_start.value_or(asked.first_slot);
  const auto lottery = Lottery::make(rules);
  if (!lottery) return protocol::invalid_parameter(lottery.error().rule, lottery.error().message);
  QEEP_TRY(protocol::or_invalid("first_slot", lottery->check_range(asked.first_slot, asked.slots)));
  QEEP_TRY(bind_before_use(*job.key));

  protocol::LeaderSlots reply{.public_key = job.key->public_key,
                              .expected = lottery->expected_wins(asked.first_slot, asked.slots)};
  if (asked.proofs == true) reply.proofs.emplace();
  for (const auto& [slot, proven] :
       lottery->run(vrf, *job.key->vrf, asked.first_slot, asked.slots)) {
    reply.add({slot, copy_of(proven.proof), copy_of(proven.output)});
  }
  return reply;
}

// One job's parameters as bytes, and its answer if that is known before the batch has run.
struct Prepared {
  Bytes public_key, input, proof;
  std::optional<Answer> answer;
};

Served<Prepared> prepare(const Vrf& vrf, const Job& job) {
  Prepared prepared;
  if (const auto* prove = std::get_if<ProveJob>(&job)) {
    prepared.input = QEEP_TRY(decode_parameter("input", prove->input));
    QEEP_TRY(bind_before_use(*prove->key));
  } else if (const auto* verify = std::get_if<VerifyJob>(&job)) {
    prepared.public_key = QEEP_TRY(decode_parameter("public_key", verify->asked.public_key));
    prepared.input = QEEP_TRY(decode_parameter("input", verify->asked.input));
    prepared.proof = QEEP_TRY(decode_parameter("proof", verify->asked.proof));
  } else if (const auto* work = std::get_if<LoneJob>(&job)) {
    prepared.answer = (*work)();
  } else {
    prepared.answer = Answer{run_schedule(vrf, std::get<ScheduleJob>(job))};
  }
  return prepared;
}

}  // namespace

Served<Bytes> decode_parameter(std::string_view name, const protocol::Hex& hex) {
  return protocol::or_invalid(name, from_hex(hex).at(name));
}

std::vector<Answer> answer_jobs(const Vrf& vrf, std::span<const Job> jobs) {
  std::vector<Prepared> prepared(jobs.size());
  std::vector<ProveRequest> to_prove;
  std::vector<VerifyRequest> to_verify;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    Served<Prepared> made = prepare(vrf, jobs[i]);
    Prepared& p = prepared[i];
    p = made ? *std::move(made) : Prepared{.answer = Answer{made.error()}};
    if (p.answer) continue;
    if (const auto* prove = std::get_if<ProveJob>(&jobs[i])) {
      to_prove.push_back({&*prove->key->vrf, p.input, prove->fresh});
    } else {
      to_verify.push_back({std::get<VerifyJob>(jobs[i]).suite, p.public_key, p.input, p.proof});
    }
  }

  const std::vector<Proven> proofs = vrf.prove_all(to_prove);
  const std::vector<std::optional<VrfOutput>> verdicts = vrf.verify_all(to_verify);
  auto proof = proofs.begin();
  auto verdict = verdicts.begin();
  std::vector<Answer> answers;
  answers.reserve(jobs.size());
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (prepared[i].answer) {
      answers.push_back(*std::move(prepared[i].answer));
    } else if (const auto* prove = std::get_if<ProveJob>(&jobs[i])) {
      const Proven& made = *proof++;
      answers.emplace_back(ProveJob::Reply{prove->key->public_key, std::move(prepared[i].input),
                                           copy_of(made.proof), copy_of(made.output)});
    } else {
      answers.emplace_back(VerifyJob::Reply::of(*verdict++));
    }
  }
  return answers;
}

}  // namespace qeep
