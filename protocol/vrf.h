// The messages of io.qeep.Vrf.varlink, which says what each field means. The command prints the
// same replies when it works without a daemon.
#pragma once

#include "protocol/method.h"

namespace qeep::protocol {

struct ProvenInput {
  Bytes public_key;
  Bytes input;
  Bytes proof;
  Bytes output;
  QEEP_FIELDS(public_key, input, proof, output)
};

struct ProofVerdict {
  bool valid = false;
  json::IfAny<Bytes> output;
  QEEP_FIELDS(valid, output)

  // From the output that a check gave, if any.
  static ProofVerdict of(const auto& output) {
    return output ? ProofVerdict{true, copy_of(*output)} : ProofVerdict{};
  }
};

struct SlotProof {
  std::uint64_t slot = 0;
  Bytes proof;
  Bytes output;
  QEEP_FIELDS(slot, proof, output)
};

struct LeaderSlots {
  Bytes public_key;
  std::vector<std::uint64_t> slots;
  std::uint64_t count = 0;
  double expected = 0;
  json::IfAny<std::vector<SlotProof>> proofs;
  QEEP_FIELDS(public_key, slots, count, expected, proofs)

  // Keeps the proof only where `proofs` is present.
  void add(SlotProof won) {
    slots.push_back(won.slot);
    ++count;
    if (proofs) proofs->push_back(std::move(won));
  }
};

struct Prove {
  static constexpr std::string_view kName = "io.qeep.Vrf.Prove";
  Right right() const { return Right::to_use_key(key); }
  std::string key;
  Hex input;
  std::optional<std::string> nonce;
  QEEP_FIELDS(key, input, nonce)
  using Reply = ProvenInput;
};

struct VerifyProof {
  static constexpr std::string_view kName = "io.qeep.Vrf.Verify";
  static Right right() { return Right::anyone(); }
  std::string type;
  Hex public_key;
  Hex input;
  Hex proof;
  QEEP_FIELDS(type, public_key, input, proof)
  using Reply = ProofVerdict;
};

struct Schedule {
  static constexpr std::string_view kName = "io.qeep.Vrf.Schedule";
  Right right() const { return Right::to_use_key(key); }
  std::string key;
  std::string nonce;
  std::string stake;
  std::int64_t first_slot = 0;
  std::int64_t slots = 0;
  std::optional<std::string> f;
  std::optional<bool> tpraos;
  std::optional<std::string> d;
  std::optional<std::int64_t> epoch_start;
  std::optional<bool> proofs;
  QEEP_FIELDS(key, nonce, stake, first_slot, slots, f, tpraos, d, epoch_start, proofs)
  using Reply = LeaderSlots;
};

}  // namespace qeep::protocol
