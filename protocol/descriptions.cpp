#include "protocol/descriptions.h"

#include <array>

namespace qeep::protocol {

std::span<const Description> descriptions() {
  static constexpr auto kAll = std::to_array<Description>({
#include "descriptions.inc"
  });
  return kAll;
}

}  // namespace qeep::protocol
