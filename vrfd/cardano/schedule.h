// Cardano's slot lottery. A pool leads a slot when its VRF output for that slot, as a fraction of
// the largest, is below 1 - (1 - f)^stake. No floating point decides a slot.
#pragma once

#include "vrfd/cardano/leader_threshold.h"
#include "vrfd/vrf.h"

namespace qeep {

// A schedule is shared out among threads and calls in parts of this size: about 20 ms of work.
inline constexpr std::uint64_t kSlotsAtOnce = 1024;

// As people write them. Fractions are "N/D" or decimals.
struct LotteryRules {
  std::string nonce;  // The epoch's, as 64 hex digits, or "neutral".
  std::string stake;  // The pool's share of the active stake.
  std::string f = "0.05";
  bool tpraos = false;
  std::string d = "0";            // TPraos only: the share of slots kept for the genesis keys,
  std::uint64_t epoch_start = 0;  // which are counted from this slot.
};

struct WonSlot {
  std::uint64_t slot;
  Proven proven;
};

struct RuleError : Error {
  std::string_view rule;  // The field of LotteryRules that is at fault. It leads the message too.
};

class Lottery {
 public:
  static Result<Lottery, RuleError> make(const LotteryRules& rules);

  // Refuses slots that pass 2^63 or, where d counts, come before the epoch's start.
  Status check_range(std::uint64_t first, std::uint64_t count) const;

  std::array<std::uint8_t, 32> input_for(std::uint64_t slot) const;
  bool reserves_slots() const { return d_.numerator != 0; }
  bool reserved(std::uint64_t slot) const;
  bool wins(const VrfOutput& output) const;
  double expected_wins(std::uint64_t first, std::uint64_t count) const;

  // `key` is of the cardano suite. Only winning slots cost a proof.
  std::vector<WonSlot> run(const Vrf& vrf, const VrfKey& key, std::uint64_t first,
                           std::uint64_t count) const;

 private:
  Lottery() = default;
  std::uint64_t reserved_before(std::uint64_t slot) const;

  Bytes nonce_;
  bool tpraos_ = false;
  Fraction d_;
  std::uint64_t epoch_start_ = 0;
  Bytes threshold_;
};

}  // namespace qeep
