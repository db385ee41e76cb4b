#include "back_ends.h"

#include "base/cpu.h"

namespace qeep {

std::ostream& operator<<(std::ostream& out, const Vrf& vrf) { return out << vrf.name(); }

namespace test {

std::vector<BackEnd> back_ends() {
  std::vector<BackEnd> all{{"portable", true, portable_curve, subgroup::portable_bulk},
                           {"stand_in", true, stand_in_curve, stand_in_bulk}};
#if defined(__x86_64__)
  all.push_back({"mulx", cpu_features().adx, mulx_curve, subgroup::avx2_bulk});
  all.push_back({"avx2", cpu_features().avx2, avx2_curve, subgroup::avx2_bulk});
  all.push_back({"ifma", cpu_features().avx512, ifma_curve, subgroup::ifma_bulk});
#endif
  return all;
}

std::vector<Vrf> each_back_end() {
  std::vector<Vrf> all;
  for (const BackEnd& each : back_ends()) {
    if (each.can_run) all.emplace_back(each.curve(), each.curve());
  }
  return all;
}

}  // namespace test
}  // namespace qeep
