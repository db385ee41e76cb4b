#pragma once

#include "base/bytes.h"
#include "base/cpu.h"

namespace qeep {

// SHA-512 of the first pieces of `input`, each of `piece` bytes, several at a time and in constant
// time. Returns how many it did, which may be none; the caller hashes the rest one by one.
std::size_t sha512_in_lanes(ByteView input, std::size_t piece, MutableBytes digests,
                            const CpuFeatures& cpu = cpu_features());

}  // namespace qeep
