// The calendars of Cardano's public networks. Only the time since Shelley is covered, in which a
// slot is one second.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/result.h"

namespace qeep {

struct Network {
  std::string_view name;
  std::uint64_t shelley_epoch, shelley_slot;
  std::uint64_t epoch_length;
  std::uint64_t k;         // The security parameter.
  std::int64_t slot_zero;  // The Unix time that slot 0 would have had.
  // The first epochs: from which d is known to be 0, of Praos, and of Conway.
  std::uint64_t open_epoch, praos_epoch, conway_epoch;

  static Result<Network> find(std::string_view name);

  // An earlier slot or time counts as Shelley's first.
  std::uint64_t epoch_of(std::uint64_t slot) const;
  std::uint64_t slot_at(std::int64_t unix_seconds) const;

  std::uint64_t first_slot(std::uint64_t epoch) const;
  std::int64_t time_of(std::uint64_t slot) const;
  // From this slot of `epoch` on, no block changes the next epoch's nonce.
  std::uint64_t nonce_final_slot(std::uint64_t epoch) const;
};

}  // namespace qeep
