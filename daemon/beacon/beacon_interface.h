#pragma once

#include <string_view>

namespace qeep {

inline constexpr std::string_view kBeaconDescription =
    R"(# A key that several daemons hold together, and its rounds. Bytes are hex.
# The protocol has had no outside audit.
interface io.qeep.Beacon

type Group (id: string, public_key: string, threshold: int, members: []string)

type Proposal (
  proposal: string,
  # What the operators compare. It is known once every member has been online.
  id: ?string,
  approved: bool,
  proposer: string,
  resharing: bool,
  threshold: int,
  members: []string,
  period_ms: int,
  genesis_ms: int,
  # previous-group, keys, approval, dealings, signatures or failed.
  step: string,
  summary: string,
  waiting_for: []string
)

# A member who has signed something false.
type Cheat (identity: string, deed: string)

method GetStatus() -> (
  name: string,
  identity: ?string,
  # With a group: running, catching-up, stalled or retired. Else a proposal's step, no-group,
  # starting or failed. A certified resharing that this member has not approved gives approval.
  step: string,
  summary: string,
  waiting_for: []string,
  group: ?Group,
  # The last round that this member has, and the last that is due.
  latest: int,
  expected: int,
  absent: []string,
  proposals: []Proposal,
  cheats: []Cheat,
  problems: []string
)

# These three are for root and the daemon's user. members holds identities, split by commas. A
# member who has a group proposes a resharing, which takes no period or genesis.
method Propose(members: string, threshold: ?int, period_ms: ?int, genesis_ms: ?int) -> (
  proposal: string
)
method Approve(id: string) -> ()
# By a proposal's id or its proposal. It takes force if this member may lose a share by it.
method Reject(id: string, force: ?bool) -> ()

method GetInfo() -> (
  public_key: string, period: float, genesis_time: float, period_ms: int, genesis_ms: int,
  hash: string, groupHash: string, schemeID: string, metadata: (beaconID: string)
)

# The latest by default. A round that has not come yet is waited for, for timeout_ms: 0 by default.
method GetRound(round: ?int, timeout_ms: ?int) -> (
  round: int, public_key: string, input: string, proof: string, output: string,
  randomness: string, time_ms: int
)

# The signed messages of the group's ceremonies, about 1 MiB at a time, counting from 0.
method GetRecord(first: ?int) -> (group: string, messages: []string, total: int)

# For request_group. An input holds up to 64 KiB. It waits for timeout_ms, 10,000 by default.
method Evaluate(input: string, timeout_ms: ?int) -> (
  public_key: string, input: string, proof: string, output: string
)

error NotConfigured (reason: string)
error InvalidRequest (reason: string)
error NotYet (reason: string)
error Unavailable (reason: string)
)";

}  // namespace qeep
