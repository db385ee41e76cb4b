// Results as the text of JSON objects, the same from the daemon and from the command line. They
// hold only hex and numbers, so nothing needs escaping.
#pragma once

#include "vrfd/cardano/schedule.h"

namespace qeep {

std::string proof_json(ByteView public_key, ByteView input, const Proven& proven);
std::string verdict_json(const std::optional<VrfOutput>& output);
std::string schedule_json(ByteView public_key, std::span<const WonSlot> won, double expected,
                          bool with_proofs);

}  // namespace qeep
