#if defined(__x86_64__)

#include "vrfd/edwards/edwards_curve.h"
#include "vrfd/edwards/field64.h"

namespace qeep {

const Curve& mulx_curve() {
  static const edwards::EdwardsCurve<edwards::Field64> curve{"mulx"};
  return curve;
}

}  // namespace qeep

#endif
