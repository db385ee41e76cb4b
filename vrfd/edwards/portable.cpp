#include "vrfd/edwards/edwards_bulk.h"
#include "vrfd/edwards/edwards_curve.h"
#include "vrfd/edwards/edwards_subgroup.h"
#include "vrfd/edwards/field51.h"

namespace qeep {

const Curve& portable_curve() {
  static const edwards::EdwardsCurve<edwards::Field51> curve{"portable"};
  return curve;
}

const subgroup::Arithmetic& subgroup::portable_arithmetic() {
  static const edwards::EdwardsSubgroup<edwards::Field51> arithmetic;
  return arithmetic;
}

const subgroup::Bulk& subgroup::portable_bulk() {
  static const edwards::EdwardsBulk<edwards::Field51> bulk;
  return bulk;
}

}  // namespace qeep
