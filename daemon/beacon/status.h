// The reply of io.qeep.Beacon.GetStatus: which step a member is at, and whom it waits for.
#pragma once

#include "beacon/member.h"
#include "beacon/producer.h"
#include "daemon/beacon/round_file.h"
#include "protocol/beacon.h"

namespace qeep {

// `rounds` is null without a group, and `producer` without a share of it.
protocol::BeaconStatus beacon_status(beacon::Member& member, const RoundFile* rounds,
                                     const beacon::Producer* producer,
                                     std::span<const std::string> problems, beacon::Time now);
// For a member that has not started: `step` is starting, or failed.
protocol::BeaconStatus stopped_beacon_status(const std::string& name, protocol::BeaconStep step,
                                             const std::string& why);

}  // namespace qeep
