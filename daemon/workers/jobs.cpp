#include "daemon/workers/jobs.h"

#include "vrfd/replies.h"

namespace qeep {
namespace {

using varlink::Answer;

Answer answer_schedule(const Vrf& vrf, const ScheduleJob& job) {
  const auto lottery = Lottery::make(job.rules);
  if (!lottery) {
    const std::string& reason = lottery.error().message;
    return Answer::invalid_parameter(reason.substr(0, reason.find(':')), reason);
  }
  if (const Status range = lottery->check_range(job.first_slot, job.slots); !range) {
    return Answer::invalid_parameter("first_slot", range.error().message);
  }
  return Answer::success_text(schedule_json(
      job.key->public_key, lottery->run(vrf, *job.key->vrf, job.first_slot, job.slots),
      lottery->expected_wins(job.first_slot, job.slots), job.proofs));
}

// One job's parameters as bytes, and its answer if that is known before the batch has run.
struct Prepared {
  Bytes public_key, input, proof;
  std::optional<Answer> answer;

  bool decode(std::string_view name, const std::string& hex, Bytes& bytes) {
    Result<Bytes> decoded = from_hex(hex).at(name);
    if (!decoded) {
      answer = Answer::invalid_parameter(name, decoded.error().message);
      return false;
    }
    bytes = *std::move(decoded);
    return true;
  }
};

}  // namespace

std::vector<Answer> answer_jobs(const Vrf& vrf, std::span<const Job> jobs) {
  std::vector<Prepared> prepared(jobs.size());
  std::vector<ProveRequest> to_prove;
  std::vector<VerifyRequest> to_verify;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    Prepared& p = prepared[i];
    if (const auto* prove = std::get_if<ProveJob>(&jobs[i])) {
      if (p.decode("input", prove->input, p.input)) {
        to_prove.push_back({&*prove->key->vrf, p.input, prove->fresh});
      }
    } else if (const auto* verify = std::get_if<VerifyJob>(&jobs[i])) {
      if (p.decode("public_key", verify->public_key, p.public_key) &&
          p.decode("input", verify->input, p.input) && p.decode("proof", verify->proof, p.proof)) {
        to_verify.push_back({verify->suite, p.public_key, p.input, p.proof});
      }
    } else if (const auto* work = std::get_if<LoneJob>(&jobs[i])) {
      p.answer = (*work)();
    } else {
      p.answer = answer_schedule(vrf, std::get<ScheduleJob>(jobs[i]));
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
      answers.push_back(
          Answer::success_text(proof_json(prove->key->public_key, prepared[i].input, *proof++)));
    } else {
      answers.push_back(Answer::success_text(verdict_json(*verdict++)));
    }
  }
  return answers;
}

}  // namespace qeep
