#pragma once

#include "base/entropy.h"
#include "sources/kind.h"

namespace qeep {

// One [[source]] table.
struct SourceConfig {
  std::string name;
  std::string_view kind = "file";
  SourceSettings settings;
  SampleEncoding encoding;
  std::optional<Entropy> claim = Entropy::of_bits(4);  // For one sample. Nothing for "auto".
  std::int64_t assess_every = 3600;                    // Seconds, or 0 for never.
  bool credit = true;
  bool required = false;

  // What the gate and the pool go by until an automatic claim is set; no sample reaches them then.
  Entropy first_claim() const { return claim.value_or(Entropy::of_bits(encoding.bits)); }
  bool operator==(const SourceConfig&) const = default;
};

}  // namespace qeep
