#if defined(__x86_64__)

#include "vrfd/edwards/ifma.h"
// This one is compiled for AVX-512 too.
#include "vrfd/edwards/edwards_bulk.h"

namespace qeep {

const Curve& ifma_curve() {
  static const edwards::EdwardsCurve<edwards::IfmaField> curve{"ifma"};
  return curve;
}

const subgroup::Bulk& subgroup::ifma_bulk() {
  static const edwards::EdwardsBulk<edwards::IfmaField> bulk;
  return bulk;
}

}  // namespace qeep

#endif
