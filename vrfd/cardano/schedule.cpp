#include "vrfd/cardano/schedule.h"

#include <endian.h>

#include <bit>

#include "vrfd/hash.h"

namespace qeep {
namespace {

std::array<std::uint8_t, 8> big_endian64(std::uint64_t value) {
  return std::bit_cast<std::array<std::uint8_t, 8>>(htobe64(value));
}

RuleError rule_error(std::string_view rule, const Error& error) { return {error.at(rule), rule}; }

Result<Fraction, RuleError> read_fraction(std::string_view rule, std::string_view text) {
  const Result<Fraction> fraction = Fraction::parse(text);
  if (!fraction) return rule_error(rule, fraction.error());
  return *fraction;
}

}  // namespace

Result<Lottery, RuleError> Lottery::make(const LotteryRules& rules) {
  Lottery lottery;
  if (rules.nonce != "neutral") {
    lottery.nonce_.resize(32);
    if (!from_hex(rules.nonce, lottery.nonce_)) {
      return rule_error(
          "nonce",
          bad_input("an epoch nonce is 64 hex digits, or the word neutral; check the value"));
    }
  }
  const Fraction stake = QEEP_TRY(read_fraction("stake", rules.stake));
  const Fraction f = QEEP_TRY(read_fraction("f", rules.f));
  if (f.numerator == 0) {
    return rule_error("f", bad_input("with f = 0 no slot has a leader; mainnet has f = 0.05"));
  }
  lottery.d_ = QEEP_TRY(read_fraction("d", rules.d));
  if (lottery.d_.denominator > UINT64_MAX) {  // Or reserved_before() would overflow.
    return rule_error(
        "d",
        bad_input("the value needs more than 19 digits; copy it from the protocol parameters"));
  }
  if (lottery.reserves_slots() && !rules.tpraos) {
    return rule_error("d", bad_input("d applies to TPraos only; choose tpraos, or leave d out"));
  }
  lottery.tpraos_ = rules.tpraos;
  lottery.epoch_start_ = rules.epoch_start;
  lottery.threshold_ = leader_threshold(f, stake, rules.tpraos ? 64 : 32);
  return lottery;
}

Status Lottery::check_range(std::uint64_t first, std::uint64_t count) const {
  constexpr std::uint64_t kEnd = std::uint64_t{1} << 63;
  if (first >= kEnd || count > kEnd - first) {
    return bad_input("the slots pass the limit of 2^63; check the first slot and the count");
  }
  if (reserves_slots() && first < epoch_start_) {
    return bad_input("slot {} comes before the epoch's start, {}; check both", first, epoch_start_);
  }
  return Ok{};
}

std::array<std::uint8_t, 32> Lottery::input_for(std::uint64_t slot) const {
  auto input = blake2b(big_endian64(slot), nonce_);
  if (tpraos_) {
    static const auto leader_tag = blake2b(big_endian64(1));
    std::ranges::transform(input, leader_tag, input.begin(), std::bit_xor<std::uint8_t>{});
  }
  return input;
}

// ceil(i d), for the slot at offset i in the epoch.
std::uint64_t Lottery::reserved_before(std::uint64_t slot) const {
  const Fraction::Part offset = slot - epoch_start_;
  return static_cast<std::uint64_t>((offset * d_.numerator + d_.denominator - 1) / d_.denominator);
}

bool Lottery::reserved(std::uint64_t slot) const {
  return reserved_before(slot) < reserved_before(slot + 1);
}

bool Lottery::wins(const VrfOutput& output) const {
  const VrfOutput value = tpraos_ ? output : VrfOutput{blake2b(bytes_of("L"), output)};
  return threshold_[0] != 0 ||
         std::ranges::lexicographical_compare(value, ByteView{threshold_}.subspan(1));
}

double Lottery::expected_wins(std::uint64_t first, std::uint64_t count) const {
  double chance = 0;
  for (std::size_t i = threshold_.size(); i-- > 0;) chance = chance / 256 + threshold_[i];
  const std::uint64_t open = count - (reserved_before(first + count) - reserved_before(first));
  return chance * static_cast<double>(open);
}

std::vector<WonSlot> Lottery::run(const Vrf& vrf, const VrfKey& key, std::uint64_t first,
                                  std::uint64_t count) const {
  QEEP_CHECK(key.suite() == Suite::kCardano);
  constexpr std::size_t kTogether = 16 * Vrf::kMostLanes;
  std::array<std::uint64_t, kTogether> slots{};
  std::array<std::array<std::uint8_t, 32>, kTogether> inputs{};
  std::vector<ProveRequest> requests;
  std::vector<WonSlot> won;
  for (std::uint64_t slot = first; slot != first + count; requests.clear()) {
    for (; slot != first + count && requests.size() < kTogether; ++slot) {
      if (reserved(slot)) continue;
      slots[requests.size()] = slot;
      inputs[requests.size()] = input_for(slot);
      requests.push_back({&key, inputs[requests.size()]});
    }
    const std::vector<VrfOutput> outputs = vrf.evaluate_all(requests);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (wins(outputs[i])) won.push_back({slots[i], vrf.prove(requests[i])});
    }
  }
  return won;
}

}  // namespace qeep
