// Every field that this machine can run, whether or not the programs would choose it.
#pragma once

#include <ostream>

#include "vrfd/curve.h"
#include "vrfd/subgroup.h"

namespace qeep {

std::ostream& operator<<(std::ostream& out, const Vrf& vrf);

namespace test {

struct BackEnd {
  std::string_view name;
  bool can_run;  // On this processor. Do not call the functions if not.
  const Curve& (*curve)();
  const subgroup::Bulk& (*bulk)();
};

// All that were built, the portable one first.
std::vector<BackEnd> back_ends();
// Each that can run, doing all the work: even a lone request goes through lanes.
std::vector<Vrf> each_back_end();

// The IFMA field on plain arithmetic, which any processor and Valgrind can run.
const Curve& stand_in_curve();
const subgroup::Bulk& stand_in_bulk();

}  // namespace test
}  // namespace qeep
