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
  // In samples, from 1,000,000 up. Nothing for no limit.
  std::optional<std::uint64_t> assess_within = 1'000'000'000;
  bool credit = true;
  bool required = false;

  // What the gate and the pool go by until an automatic claim is set; no sample reaches them then.
  Entropy first_claim() const { return claim.value_or(Entropy::of_bits(encoding.bits)); }
  bool assesses_every_block() const { return assess_within == 1'000'000U; }
  // An assessment holds for as long as the source is read the same way, and a failure for as long
  // as its claim is the same too. The state database holds both of these.
  std::string reading() const {
    return fmt::format("{} {} {}{}", kind, signature_of(encoding), settings.place(),
                       settings.variant());
  }
  std::string judging() const {
    return fmt::format("{} {}", claim.value_or(Entropy{}).millibits(), reading());
  }
  bool operator==(const SourceConfig&) const = default;
};

}  // namespace qeep
