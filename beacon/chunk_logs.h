// Turns decrypted chunks, which are small multiples of the base point, back into numbers.
#pragma once

#include "beacon/algebra.h"

namespace qeep::beacon {

// The logarithm, if it is a byte, and else -1. Takes constant time.
std::int64_t byte_log(const PointBytes& multiple);

// The logarithms of points that are known to have them in (-bound, bound), by baby steps and giant
// steps. Only a cheating dealer's chunks need this, and it knows them, so timing tells it nothing.
std::optional<std::vector<std::int64_t>> wide_logs_vartime(std::span<const Point> multiples,
                                                           std::int64_t bound);

}  // namespace qeep::beacon
