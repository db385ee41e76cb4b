#pragma once

#include "beacon/round_keeper.h"

namespace qeep::beacon {

struct RoundsInMemory final : RoundLog {
  std::uint64_t latest() const override { return proofs.size(); }
  Result<Proof> read(std::uint64_t round) const override { return proofs.at(round - 1); }
  Status append(std::span<const Proof> more) override {
    proofs.insert(proofs.end(), more.begin(), more.end());
    return Ok{};
  }

  std::vector<Proof> proofs;
};

}  // namespace qeep::beacon
