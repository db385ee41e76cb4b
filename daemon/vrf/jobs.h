// The work behind io.qeep.Vrf, from a call's parameters to its answer. Any thread may do it.
#pragma once

#include <functional>
#include <variant>

#include "daemon/varlink/answer.h"
#include "vrfd/key_store.h"
#include "vrfd/schedule.h"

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
using KeyJob = std::function<varlink::Answer()>;

using VrfJob = std::variant<ProveJob, VerifyJob, ScheduleJob, KeyJob>;

// One answer for each job, in order. Proofs share lanes, and so do verifications.
std::vector<varlink::Answer> answer_jobs(const Vrf& vrf, std::span<const VrfJob> jobs);

}  // namespace qeep
