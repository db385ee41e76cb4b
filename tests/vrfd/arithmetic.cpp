#include "arithmetic_of.h"
#include "base/cpu.h"
#include "vrfd/edwards/field51.h"

namespace qeep::edwards {

std::vector<Arithmetic> all_arithmetic() {
  std::vector all{ArithmeticOf<Field51>::named("portable"), stand_in_arithmetic()};
#if defined(__x86_64__)
  if (cpu_features().adx) all.push_back(mulx_arithmetic());
  if (cpu_features().avx2) all.push_back(avx2_arithmetic());
  if (cpu_features().avx512) all.push_back(ifma_arithmetic());
#endif
  return all;
}

}  // namespace qeep::edwards
