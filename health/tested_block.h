#pragma once

#include <cstddef>
#include <utility>

#include "base/secret_bytes.h"

namespace qeep {

// Samples, one a byte, that have passed the health gate. Only the gate can make one and only the
// pool can read one, so code that skips the tests does not compile.
class TestedBlock {
 public:
  std::size_t size() const noexcept { return samples_.size(); }

 private:
  friend class HealthGate;
  friend class Pool;
  friend struct TestedBlockAccess;  // Defined by tests alone.

  explicit TestedBlock(SecretBytes samples) noexcept : samples_{std::move(samples)} {}

  SecretBytes samples_;
};

}  // namespace qeep
