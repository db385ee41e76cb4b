#if defined(__x86_64__)

#include "vrfd/edwards/edwards_curve.h"
#include "vrfd/edwards/edwards_group.h"
#include "vrfd/edwards/field64.h"

namespace qeep {

const Curve& mulx_curve() {
  static const edwards::EdwardsCurve<edwards::Field64> curve{"mulx"};
  return curve;
}

const group::Arithmetic& group::mulx_arithmetic() {
  static const edwards::EdwardsGroup<edwards::Field64> arithmetic;
  return arithmetic;
}

}  // namespace qeep

#endif
