// Looks into, and makes, what only the health gate may make.
#pragma once

#include "health/tested_block.h"

namespace qeep {

struct TestedBlockAccess {
  static TestedBlock make(ByteView samples) { return TestedBlock{SecretBytes{samples}}; }
  static ByteView samples(const TestedBlock& block) { return block.samples_; }
};

}  // namespace qeep
