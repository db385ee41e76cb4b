#include "daemon/services/vrf_service.h"

#include "protocol/vrf.h"

namespace qeep {
namespace {

using protocol::ErrorCode;
using protocol::invalid_parameter;
using protocol::Prove;
using protocol::Served;
using protocol::VerifyProof;
using varlink::Call;
using varlink::Outcome;

// What a job and its answer hold, besides the input.
constexpr std::size_t kJobBytes = 512;

Served<Ok> check_input_size(const protocol::Hex& input) {
  if (input.size() <= 2 * kMaxVrfInput) return Ok{};
  return invalid_parameter("input", input_too_large().message);
}

Served<Suite> suite_of(const StoredKey& key) {
  if (key.vrf) return key.vrf->suite();
  return invalid_parameter(
      "key", fmt::format("type {} is not a VRF; use another key", key.record.type->name));
}

Outcome<Prove::Reply> prove(Prove asked, Call& call, Workers& workers, Randomness& randomness) {
  if (asked.nonce && asked.nonce != "pool" && asked.nonce != "deterministic") {
    return invalid_parameter("nonce", "nonce must be deterministic or pool");
  }
  QEEP_TRY(check_input_size(asked.input));
  QEEP_TRY(suite_of(*call.key()));
  const std::size_t cost = kJobBytes + asked.input.size();
  ProveJob job{call.key(), std::move(asked.input)};
  if (asked.nonce == "pool") {
    if (randomness.pause_while_settling(call.connection())) return varlink::Postponed{};
    const MutableBytes fresh = job.fresh.extend(kPoolNonceSize);
    QEEP_TRY(or_refuse(ErrorCode::kNotEnoughEntropy, randomness.mixed(fresh)));
  }
  return workers.submit(call, std::move(job), cost);
}

Outcome<VerifyProof::Reply> verify(VerifyProof asked, Call& call, Workers& workers) {
  const Suite suite = QEEP_TRY(protocol::or_invalid("type", find_suite(asked.type)));
  QEEP_TRY(check_input_size(asked.input));
  const std::size_t cost =
      kJobBytes + asked.public_key.size() + asked.input.size() + asked.proof.size();
  return workers.submit(call, VerifyJob{suite, std::move(asked)}, cost);
}

Served<Ok> check_slots(const protocol::Schedule& asked) {
  for (const auto& [name, number] : {std::pair{"first_slot", asked.first_slot},
                                     {"slots", asked.slots},
                                     {"epoch_start", asked.epoch_start.value_or(0)}}) {
    if (number < 0) return invalid_parameter(name, fmt::format("{} cannot be negative", name));
  }
  if (std::cmp_less_equal(asked.slots, kSlotsAtOnce)) return Ok{};
  return invalid_parameter(
      "slots", fmt::format("one call covers at most {} slots; split the range over several calls",
                           kSlotsAtOnce));
}

Outcome<protocol::LeaderSlots> schedule(protocol::Schedule asked, Call& call, Workers& workers) {
  QEEP_TRY(check_slots(asked));
  if (QEEP_TRY(suite_of(*call.key())) != Suite::kCardano) {
    return invalid_parameter(
        "key", fmt::format("the key is of type {}; a schedule needs one of type cardano",
                           call.key()->record.type->name));
  }
  const std::size_t cost = (asked.slots + 1) * kJobBytes + asked.nonce.size() + asked.stake.size() +
                           asked.f.value_or("").size() + asked.d.value_or("").size();
  return workers.submit(call, ScheduleJob{call.key(), std::move(asked)}, cost);
}

void report_workers(const Workers& workers, protocol::VrfStatus& status) {
  const WorkCounts counts = workers.counts();
  status.backend = workers.vrf().name();
  status.threads = workers.threads();
  status.proofs = counts.proofs;
  status.verifications = counts.verifications;
  status.batches = counts.batches;
  status.slots = counts.slots;
}

}  // namespace

void add_vrf_service(varlink::Registry& registry, Workers& workers, Randomness& randomness,
                     StatusBoard& board) {
  board.add([&](protocol::DaemonStatus& status) { report_workers(workers, status.vrf); });
  registry.add<Prove>(
      [&](Prove asked, Call& call) { return prove(std::move(asked), call, workers, randomness); });
  registry.add<VerifyProof>(
      [&](VerifyProof asked, Call& call) { return verify(std::move(asked), call, workers); });
  registry.add<protocol::Schedule>([&](protocol::Schedule asked, Call& call) {
    return schedule(std::move(asked), call, workers);
  });
}

}  // namespace qeep
