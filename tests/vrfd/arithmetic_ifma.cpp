#if defined(__x86_64__)

#include "arithmetic.h"
#include "vrfd/edwards/ifma.h"
// This one is compiled for AVX-512 too.
#include "arithmetic_of.h"

namespace qeep::edwards {

Arithmetic ifma_arithmetic() { return ArithmeticOf<IfmaField>::named("ifma"); }

}  // namespace qeep::edwards

#endif
