#include "arithmetic_of.h"
#include "base/cpu.h"
#include "vrfd/edwards/field51.h"

#if defined(__x86_64__)
#include "vrfd/edwards/field64.h"
#endif

namespace qeep::edwards {

std::vector<Arithmetic> all_arithmetic() {
  std::vector all{ArithmeticOf<Field51>::named("portable")};
#if defined(__x86_64__)
  if (cpu_features().adx) all.push_back(ArithmeticOf<Field64>::named("mulx"));
  if (cpu_features().avx2) all.push_back(avx2_arithmetic());
#endif
  return all;
}

}  // namespace qeep::edwards
