#pragma once

#include <cstddef>

namespace qeep {

struct CpuFeatures {
  bool avx2 = false;
  // F, BW and IFMA. Processors that have AVX-512 without IFMA slow their clock for it.
  bool avx512 = false;
  bool adx = false;     // With AVX2, and BMI2's MULX.
  bool rdseed = false;  // Or Arm's RNDRRS.
  bool aes = false;     // AES-NI, or Arm's AES instructions.
  bool vaes256 = false;
  bool vaes512 = false;
  bool clmul = false;  // PCLMULQDQ, or Arm's PMULL.
  bool vpclmul256 = false;
  bool vpclmul512 = false;
};

// What this machine has, less the names in QEEP_DISABLE (such as "avx2,adx"), which lets the
// plain paths run anywhere.
const CpuFeatures& cpu_features();

// The cores that this process may run on.
std::size_t usable_cores();

// Whether QEEP_DISABLE, a list split by commas, holds `name`.
bool disabled_by_environment(const char* name);

}  // namespace qeep
