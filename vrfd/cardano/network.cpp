#include "vrfd/cardano/network.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace qeep {
namespace {

constexpr std::uint64_t kSlotsPerBlock = 20;  // 1 / f, on every network.

constexpr std::array kNetworks{
    Network{"mainnet", 208, 4'492'800, 432'000, 2160, 1'591'566'291, 257, 365, 507},
    Network{"preprod", 4, 86'400, 432'000, 2160, 1'655'683'200, 12, 12, 163},
    Network{"preview", 0, 0, 86'400, 432, 1'666'656'000, 3, 3, 646},
};

}  // namespace

Result<Network> Network::find(std::string_view name) {
  const auto* found = std::ranges::find(kNetworks, lower_case(name), &Network::name);
  if (found != kNetworks.end()) return *found;
  return bad_input("there is no network '{}'; choose mainnet, preprod or preview", printable(name));
}

std::uint64_t Network::epoch_of(std::uint64_t slot) const {
  return shelley_epoch + (std::max(slot, shelley_slot) - shelley_slot) / epoch_length;
}

std::uint64_t Network::slot_at(std::int64_t unix_seconds) const {
  return static_cast<std::uint64_t>(std::max(unix_seconds, time_of(shelley_slot)) - slot_zero);
}

std::uint64_t Network::first_slot(std::uint64_t epoch) const {
  QEEP_CHECK(epoch >= shelley_epoch);
  return shelley_slot + (epoch - shelley_epoch) * epoch_length;
}

std::int64_t Network::time_of(std::uint64_t slot) const {
  return slot_zero + static_cast<std::int64_t>(slot);
}

std::uint64_t Network::nonce_final_slot(std::uint64_t epoch) const {
  return first_slot(epoch + 1) - (epoch < conway_epoch ? 3 : 4) * k * kSlotsPerBlock;
}

}  // namespace qeep
