#include "daemon/beacon/status.h"

#include <fmt/format.h>

#include "base/text.h"

namespace qeep {
namespace {

using beacon::CeremonyStep;
using beacon::Identity;
using protocol::BeaconStatus;
using protocol::BeaconStep;

// A round that is this late is more than a slow one.
constexpr std::int64_t kLateMs = 2000;
constexpr std::chrono::milliseconds kStuck{10'000};

struct Standing {
  BeaconStep step;
  std::string summary;
  std::vector<Identity> waiting_for;
};

std::vector<Bytes> listed(std::span<const Identity> identities) {
  std::vector<Bytes> list;
  for (const Identity& identity : identities) list.push_back(copy_of(identity));
  return list;
}

// Such as "2 of 5a01c3d4, 9be2f710, 77c0a1b2".
std::string some_of(std::size_t count, std::span<const Identity> identities) {
  constexpr std::size_t kMostNamed = 8;
  std::vector<std::string> names;
  for (const Identity& identity : identities.first(std::min(identities.size(), kMostNamed))) {
    names.push_back(to_hex(ByteView{identity}.first(4)));
  }
  if (identities.size() > kMostNamed) {
    names.push_back(fmt::format("and {} more", identities.size() - kMostNamed));
  }
  return fmt::format("{}{}", count < identities.size() ? fmt::format("{} of ", count) : "",
                     fmt::join(names, ", "));
}

Standing standing_in(const beacon::Ceremony& ceremony, const beacon::OpenCeremony& open,
                     const Identity& own) {
  const std::vector<Identity> awaited = ceremony.awaited();
  const std::string whom = some_of(ceremony.still_needed(), awaited);
  if (ceremony.step() == CeremonyStep::kFailed) {
    return {BeaconStep::kFailed,
            fmt::format("the ceremony has failed: {}; reject it, and propose again",
                        ceremony.failure())};
  }
  if (ceremony.step() == CeremonyStep::kPrevious) {
    return {BeaconStep::kPreviousGroup, "checking the record of the group whose key it reshares"};
  }
  if (ceremony.step() == CeremonyStep::kKeys) {
    return {BeaconStep::kKeys, "waiting for these members to come online: " + whom, awaited};
  }
  if (open.approved.empty()) {
    return {
        BeaconStep::kApproval,
        fmt::format("compare the id with every other operator, then run: qeep beacon approve {}",
                    to_hex(beacon::short_id(*ceremony.configuration()))),
        {own}};
  }
  if (ceremony.step() == CeremonyStep::kDealings) {
    return {BeaconStep::kDealings, "waiting for these members to approve and deal: " + whom,
            awaited};
  }
  if (ceremony.step() == CeremonyStep::kCertified) {
    return {BeaconStep::kSignatures, "storing the share"};
  }
  return {BeaconStep::kSignatures, "waiting for these members to approve and sign: " + whom,
          awaited};
}

Standing standing_of_rounds(const beacon::Group& group, const RoundFile& rounds,
                            const beacon::Producer* producer, beacon::Time now) {
  const std::uint64_t latest = rounds.latest();
  if (producer == nullptr) {
    return {BeaconStep::kRetired, "this member has left the group, and has erased its share"};
  }
  const std::vector<Identity> absent = producer->absent(now.steady);
  const std::size_t present = group.size() - absent.size();
  const beacon::Chain& chain = rounds.chain();
  const bool late = latest < chain.round_at(now.unix_ms - kLateMs);
  const std::string count = format_count(latest);
  if (present < group.threshold && (late || producer->keeper().has_listened(now.steady))) {
    return {BeaconStep::kStalled,
            fmt::format("after round {}, waiting for these members to come online: {}", count,
                        some_of(group.threshold - present, absent)),
            absent};
  }
  if (latest < chain.round_at(now.unix_ms - kStuck.count()) &&
      now.steady - producer->keeper().last_moved() > kStuck) {
    return {BeaconStep::kStalled,
            fmt::format("after round {}, with enough members online; check their clocks "
                        "and their status",
                        count)};
  }
  if (late) {
    return {BeaconStep::kCatchingUp,
            fmt::format("at round {} of {}", count, format_count(chain.round_at(now.unix_ms)))};
  }
  const std::string place = latest == 0 ? "round 1 is due at " + format_time(chain.due_ms(1) / 1000)
                                        : "at round " + count;
  return {BeaconStep::kRunning,
          fmt::format("{}, with {} of {} members", place, present, group.size())};
}

void put_standing(auto& into, const Standing& standing) {
  into.step = standing.step;
  into.summary = standing.summary;
  into.waiting_for = listed(standing.waiting_for);
}

protocol::BeaconProposal describe_proposal(const beacon::Ceremony& ceremony,
                                           const beacon::OpenCeremony& open) {
  const beacon::Proposal& proposal = ceremony.proposal();
  protocol::BeaconProposal shown{.proposal = copy_of(ceremony.sid()),
                                 .approved = !open.approved.empty(),
                                 .proposer = copy_of(proposal.proposer),
                                 .resharing = ceremony.previous() != nullptr,
                                 .threshold = proposal.threshold,
                                 .members = listed(proposal.members),
                                 .period_ms = proposal.schedule.period_ms,
                                 .genesis_ms = proposal.schedule.genesis_ms};
  if (const auto& configuration = ceremony.configuration()) {
    shown.id = copy_of(beacon::short_id(*configuration));
  }
  return shown;
}

void put_cheats(BeaconStatus& status, std::span<const beacon::Cheat> cheats) {
  for (const beacon::Cheat& cheat : cheats) {
    const protocol::BeaconCheat entry{copy_of(cheat.identity), cheat.deed};
    if (std::ranges::count(status.cheats, entry) == 0) status.cheats.push_back(entry);
  }
}

// Without a group, a proposal gives the step: the approved one, or the last. With one, only a
// certified resharing does, since the others have then moved on.
void put_proposals(BeaconStatus& status, beacon::Member& member) {
  bool settled = member.current() != nullptr;
  for (const beacon::OpenCeremony& open : member.state().open) {
    const beacon::Ceremony& ceremony = member.ceremony_of(open);

    const Standing standing = standing_in(ceremony, open, member.key().identity());
    put_standing(status.proposals.emplace_back(describe_proposal(ceremony, open)), standing);
    if (!settled || (member.current() != nullptr && ceremony.certified())) {
      put_standing(status, standing);
    }
    settled |= !open.approved.empty();
    put_cheats(status, ceremony.cheats());
  }
}

}  // namespace

protocol::BeaconStatus beacon_status(beacon::Member& member, const RoundFile* rounds,
                                     const beacon::Producer* producer,
                                     std::span<const std::string> problems, beacon::Time now) {
  const beacon::MemberState& state = member.state();
  BeaconStatus status{.name = state.beacon,
                      .identity = copy_of(member.key().identity()),
                      .step = BeaconStep::kNoGroup,
                      .summary = "waiting for a proposal; one member runs qeep beacon propose",
                      .problems = {problems.begin(), problems.end()}};
  if (rounds) {
    put_standing(status,
                 standing_of_rounds(*member.current()->certified(), *rounds, producer, now));
    status.group = beacon::group_document(*member.current());
    status.latest = rounds->latest();
    status.expected = rounds->chain().round_at(now.unix_ms);
  } else if (member.current()) {
    put_standing(status,
                 {BeaconStep::kFailed, "this member has a group, but cannot open its rounds"});
  }
  if (producer) status.absent = listed(producer->absent(now.steady));
  put_cheats(status, state.cheats);
  put_proposals(status, member);
  return status;
}

protocol::BeaconStatus stopped_beacon_status(const std::string& name, protocol::BeaconStep step,
                                             const std::string& why) {
  return {.name = name, .step = step, .summary = why};
}

}  // namespace qeep
