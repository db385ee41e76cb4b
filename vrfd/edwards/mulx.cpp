#if defined(__x86_64__)

#include "vrfd/edwards/edwards_curve.h"
#include "vrfd/edwards/edwards_subgroup.h"
#include "vrfd/edwards/field64.h"

namespace qeep {

const Curve& mulx_curve() {
  static const edwards::EdwardsCurve<edwards::Field64> curve{"mulx"};
  return curve;
}

const subgroup::Arithmetic& subgroup::mulx_arithmetic() {
  static const edwards::EdwardsSubgroup<edwards::Field64> arithmetic;
  return arithmetic;
}

}  // namespace qeep

#endif
