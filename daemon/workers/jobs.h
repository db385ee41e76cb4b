// The work behind io.qeep.Vrf, from a call's parameters to its answer. Any thread may do it.
#pragma once

#include <functional>
#include <variant>

#include "daemon/varlink/answer.h"
#include "keys/key_store.h"
#include "vrfd/cardano/schedule.h"

namespace qeep {

// Bytes are still hex here: decoding a large input is work too.
struct ProveJob {
  std::shared_ptr<const StoredKey> key;
  std::string input;
  SecretBytes fresh;
};

struct VerifyJob {
  Suite suite;
  std::string public_key;
  std::string input;
  std::string proof;
};

struct ScheduleJob {
  std::shared_ptr<const StoredKey> key;
  LotteryRules rules;
  std::uint64_t first_slot;
  std::uint64_t slots;
  bool proofs;
};

// A signature or an encapsulation of io.qeep.Keys, which shares no work with any other job.
using LoneJob = std::function<varlink::Answer()>;

using Job = std::variant<ProveJob, VerifyJob, ScheduleJob, LoneJob>;

// One answer for each job, in order. Proofs batch lanes, and so do verifications.
std::vector<varlink::Answer> answer_jobs(const Vrf& vrf, std::span<const Job> jobs);

}  // namespace qeep
