#include "daemon/services/vrf_service.h"

#include <nlohmann/json.hpp>

namespace qeep {
namespace {

using varlink::Answer;
using varlink::Call;

constexpr std::string_view kVrfDescription = R"(# Verifiable random functions. Bytes are hex.
interface io.qeep.Vrf

type SlotProof (slot: int, proof: string, output: string)

# For the key's group. An input holds up to 1 MiB. The nonce is deterministic (the default) or
# pool; the output is the same with either.
method Prove(key: string, input: string, nonce: ?string) -> (
  public_key: string, input: string, proof: string, output: string
)

# For anyone. The output comes with a valid proof only.
method Verify(type: string, public_key: string, input: string, proof: string) -> (
  valid: bool, output: ?string
)

# For the group of a cardano key: which of up to 1,024 slots it leads. The nonce is the epoch's,
# or neutral. stake, f (0.05 by default) and d (0) are N/D or decimals. d counts slots from
# epoch_start, which is first_slot by default.
method Schedule(
  key: string, nonce: string, stake: string, first_slot: int, slots: int,
  f: ?string, tpraos: ?bool, d: ?string, epoch_start: ?int, proofs: ?bool
) -> (public_key: string, slots: []int, count: int, expected: float, proofs: ?[]SlotProof)
)";

// What a job and its answer hold, besides the input.
constexpr std::size_t kJobBytes = 512;

bool input_fits(Call& call) {
  if (call.get<std::string>("input").size() <= 2 * kMaxVrfInput) return true;
  call.answer(Answer::invalid_parameter("input", input_too_large().message));
  return false;
}

std::shared_ptr<const StoredKey> vrf_key(Call& call, Keyring& keyring) {
  auto key = keyring.find_for_use(call, call.get<std::string>("key"));
  if (!key || key->vrf) return key;
  call.answer(Answer::invalid_parameter(
      "key", fmt::format("type {} is not a VRF; use another key", key->record.type->name)));
  return nullptr;
}

void prove(Call& call, Workers& workers, Keyring& keyring, Randomness& randomness) {
  const std::optional<std::string> nonce = call.optional<std::string>("nonce");
  if (nonce && nonce != "pool" && nonce != "deterministic") {
    call.answer(Answer::invalid_parameter("nonce", "the nonce is deterministic or pool"));
    return;
  }
  auto key = input_fits(call) ? vrf_key(call, keyring) : nullptr;
  if (!key) return;
  ProveJob job{std::move(key), call.get<std::string>("input")};
  if (nonce == "pool") {
    if (const Status drawn = randomness.mixed(job.fresh.extend(kPoolNonceSize)); !drawn) {
      call.answer(Answer::refusal("io.qeep.Entropy.NotEnoughEntropy", drawn.error().message));
      return;
    }
  }
  const std::size_t cost = kJobBytes + job.input.size();
  workers.submit(call, std::move(job), cost);
}

void verify(Call& call, Workers& workers) {
  const Result<Suite> suite = find_suite(call.get<std::string>("type"));
  if (!suite) {
    call.answer(Answer::invalid_parameter("type", suite.error().message));
  } else if (input_fits(call)) {
    VerifyJob job{*suite, call.get<std::string>("public_key"), call.get<std::string>("input"),
                  call.get<std::string>("proof")};
    const std::size_t cost =
        kJobBytes + job.public_key.size() + job.input.size() + job.proof.size();
    workers.submit(call, std::move(job), cost);
  }
}

void schedule(Call& call, Workers& workers, Keyring& keyring) {
  for (const char* name : {"first_slot", "slots", "epoch_start"}) {
    if (call.optional<std::int64_t>(name).value_or(0) >= 0) continue;
    call.answer(Answer::invalid_parameter(name, fmt::format("{} cannot be negative", name)));
    return;
  }
  const auto first = call.get<std::int64_t>("first_slot");
  const auto slots = static_cast<std::uint64_t>(call.get<std::int64_t>("slots"));
  if (slots > kSlotsAtOnce) {
    call.answer(Answer::invalid_parameter(
        "slots", fmt::format("a call takes up to {} slots; pipeline several", kSlotsAtOnce)));
    return;
  }
  auto key = vrf_key(call, keyring);
  if (!key) return;
  if (key->vrf->suite() != Suite::kCardano) {
    call.answer(Answer::invalid_parameter(
        "key", fmt::format("the key is of type {}; a schedule needs one of type cardano",
                           key->record.type->name)));
    return;
  }
  LotteryRules rules{call.get<std::string>("nonce"), call.get<std::string>("stake")};
  rules.f = call.optional<std::string>("f").value_or(rules.f);
  rules.d = call.optional<std::string>("d").value_or(rules.d);
  rules.tpraos = call.optional<bool>("tpraos").value_or(false);
  rules.epoch_start = call.optional<std::int64_t>("epoch_start").value_or(first);
  const std::size_t cost = (slots + 1) * kJobBytes + rules.nonce.size() + rules.stake.size() +
                           rules.f.size() + rules.d.size();
  workers.submit(call,
                 ScheduleJob{std::move(key), std::move(rules), static_cast<std::uint64_t>(first),
                             slots, call.optional<bool>("proofs").value_or(false)},
                 cost);
}

}  // namespace

void add_vrf_service(varlink::Registry& registry, Workers& workers, Keyring& keyring,
                     Randomness& randomness, StatusBoard& board) {
  board.add([&](varlink::Json& status) {
    const WorkCounts counts = workers.counts();
    status["vrf"].update({{"backend", workers.vrf().name()},
                          {"threads", workers.threads()},
                          {"proofs", counts.proofs},
                          {"verifications", counts.verifications},
                          {"batches", counts.batches},
                          {"slots", counts.slots}});
  });
  registry.add(kVrfDescription,
               {{"Prove", [&](Call& call) { prove(call, workers, keyring, randomness); }},
                {"Verify", [&](Call& call) { verify(call, workers); }},
                {"Schedule", [&](Call& call) { schedule(call, workers, keyring); }}});
}

}  // namespace qeep
