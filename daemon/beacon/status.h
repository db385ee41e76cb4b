// The reply of io.qeep.Beacon.GetStatus: which step a member is at, and whom it waits for.
#pragma once

#include "beacon/member.h"
#include "beacon/producer.h"
#include "daemon/beacon/round_file.h"

namespace qeep {

// `rounds` is null without a group, and `producer` without a share of it.
std::string beacon_status(beacon::Member& member, const RoundFile* rounds,
                          const beacon::Producer* producer, std::span<const std::string> problems,
                          beacon::Time now);
// For a member that has not started: `step` is starting, or failed.
std::string stopped_beacon_status(const std::string& name, std::string_view step,
                                  const std::string& why);

}  // namespace qeep
