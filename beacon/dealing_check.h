#pragma once

#include "beacon/configuration.h"

namespace qeep::beacon {

// Anyone can do this. Returns the commitments to the dealer's polynomial, or says which of the
// equations V1 to V6 fail. `random` must be unknown to the dealer.
Result<std::vector<Point>> check_dealing(const Configuration& configuration, Index dealer,
                                         const Dealing& dealing, const Random& random);

}  // namespace qeep::beacon
