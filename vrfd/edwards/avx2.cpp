#if defined(__x86_64__)

#include "vrfd/edwards/avx2.h"

namespace qeep {

const Curve& avx2_curve() {
  static const edwards::EdwardsCurve<edwards::Field25x4> curve{"avx2"};
  return curve;
}

}  // namespace qeep

#endif
