// The work that calls leave to the workers, from the parameters to the answer. Any thread may do
// it.
#pragma once

#include <functional>

#include "daemon/varlink/answer.h"
#include "keys/key_store.h"
#include "protocol/vrf.h"
#include "vrfd/cardano/schedule.h"

namespace qeep {

struct ProveJob {
  using Reply = protocol::ProvenInput;
  std::shared_ptr<const StoredKey> key;
  protocol::Hex input;
  SecretBytes fresh;
};

struct VerifyJob {
  using Reply = protocol::ProofVerdict;
  Suite suite;
  protocol::VerifyProof asked;
};

struct ScheduleJob {
  using Reply = protocol::LeaderSlots;
  std::shared_ptr<const StoredKey> key;
  protocol::Schedule asked;
};

// Work that gains nothing from company, such as a signature.
using LoneJob = std::function<varlink::Answer()>;

using Job = std::variant<ProveJob, VerifyJob, ScheduleJob, LoneJob>;

// One answer for each job, in order. Proofs share lanes, and so do verifications.
std::vector<varlink::Answer> answer_jobs(const Vrf& vrf, std::span<const Job> jobs);

// The bytes of the parameter with this name.
protocol::Served<Bytes> decode_parameter(std::string_view name, const protocol::Hex& hex);

}  // namespace qeep
