#pragma once

#include "feed/health_record.h"
#include "protocol/source_state.h"

namespace qeep {

// What other threads may know of a feed.
struct FeedStatus {
  SourceState state = SourceState::kStarting;
  std::string reason;
  std::uint64_t samples_read = 0;
  std::uint64_t reads = 0;
  Entropy claim;   // Zero until an automatic claim is set.
  Entropy credit;  // The claim, or the latest assessment if that is lower.
  std::shared_ptr<const HealthHistory> history = std::make_shared<HealthHistory>();
  SourceFacts facts;
};

}  // namespace qeep
