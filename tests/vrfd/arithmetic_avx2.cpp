#if defined(__x86_64__)

#include "arithmetic.h"
#include "vrfd/edwards/avx2.h"
// This one is compiled for AVX2 too.
#include "arithmetic_of.h"

namespace qeep::edwards {

Arithmetic mulx_arithmetic() { return ArithmeticOf<Field64>::named("mulx"); }

Arithmetic avx2_arithmetic() { return ArithmeticOf<Field25x4>::named("avx2"); }

}  // namespace qeep::edwards

#endif
