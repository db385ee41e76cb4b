#include "daemon/beacon/status.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/text.h"

namespace qeep {
namespace {

using beacon::CeremonyStep;
using beacon::Identity;
using beacon::Json;

// A round that is this late is more than a slow one.
constexpr std::int64_t kLateMs = 2000;
constexpr std::chrono::milliseconds kStuck{10'000};

struct Standing {
  std::string_view step;
  std::string summary;
  std::vector<Identity> waiting_for;
};

Json hex_list(std::span<const Identity> identities) {
  Json list = Json::array();
  for (const Identity& identity : identities) list.push_back(to_hex(identity));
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

Standing standing_in(const beacon::Ceremony& ceremony, bool approved, const Identity& own) {
  const std::vector<Identity> awaited = ceremony.awaited();
  const std::string whom = some_of(ceremony.still_needed(), awaited);
  if (ceremony.step() == CeremonyStep::kFailed) {
    return {"failed", fmt::format("the ceremony has failed: {}; reject it, and propose again",
                                  ceremony.failure())};
  }
  if (ceremony.step() == CeremonyStep::kPrevious) {
    return {"previous-group", "checking the record of the group whose key it reshares"};
  }
  if (ceremony.step() == CeremonyStep::kKeys) {
    return {"keys", "waiting for these members to come online: " + whom, awaited};
  }
  if (!approved) {
    return {
        "approval",
        fmt::format("compare the id with every other operator, then run: qeep beacon approve {}",
                    to_hex(beacon::short_id(*ceremony.configuration()))),
        {own}};
  }
  if (ceremony.step() == CeremonyStep::kDealings) {
    return {"dealings", "waiting for these members to approve and deal: " + whom, awaited};
  }
  if (ceremony.step() == CeremonyStep::kCertified) return {"signatures", "storing the share"};
  return {"signatures", "waiting for these members to approve and sign: " + whom, awaited};
}

Standing standing_of_rounds(const beacon::Group& group, const RoundFile& rounds,
                            const beacon::Producer* producer, beacon::Time now) {
  const std::uint64_t latest = rounds.latest();
  if (producer == nullptr) {
    return {"retired", "this member has left the group, and has erased its share"};
  }
  const std::vector<Identity> absent = producer->absent(now.steady);
  const std::size_t present = group.size() - absent.size();
  const beacon::Chain& chain = rounds.chain();
  const bool late = latest < chain.round_at(now.unix_ms - kLateMs);
  const std::string count = format_count(latest);
  if (present < group.threshold && (late || producer->keeper().has_listened(now.steady))) {
    return {"stalled",
            fmt::format("after round {}, waiting for these members to come online: {}", count,
                        some_of(group.threshold - present, absent)),
            absent};
  }
  if (latest < chain.round_at(now.unix_ms - kStuck.count()) &&
      now.steady - producer->keeper().last_moved() > kStuck) {
    return {"stalled", fmt::format("after round {}, with enough members online; check their clocks "
                                   "and their status",
                                   count)};
  }
  if (late) {
    return {"catching-up",
            fmt::format("at round {} of {}", count, format_count(chain.round_at(now.unix_ms)))};
  }
  const std::string place = latest == 0 ? "round 1 is due at " + format_time(chain.due_ms(1) / 1000)
                                        : "at round " + count;
  return {"running", fmt::format("{}, with {} of {} members", place, present, group.size())};
}

void put_standing(Json& into, const Standing& standing) {
  into["step"] = standing.step;
  into["summary"] = standing.summary;
  into["waiting_for"] = hex_list(standing.waiting_for);
}

Json describe_proposal(const beacon::Ceremony& ceremony, bool approved) {
  const beacon::Proposal& proposal = ceremony.proposal();
  const auto& configuration = ceremony.configuration();
  return {{"proposal", to_hex(ceremony.sid())},
          {"id", configuration ? Json(to_hex(beacon::short_id(*configuration))) : Json{}},
          {"approved", approved},
          {"proposer", to_hex(proposal.proposer)},
          {"resharing", ceremony.previous() != nullptr},
          {"threshold", proposal.threshold},
          {"members", hex_list(proposal.members)},
          {"period_ms", proposal.schedule.period_ms},
          {"genesis_ms", proposal.schedule.genesis_ms}};
}

void put_cheats(Json& status, std::span<const beacon::Cheat> cheats) {
  Json& listed = status["cheats"];
  for (const beacon::Cheat& cheat : cheats) {
    const Json entry{{"identity", to_hex(cheat.identity)}, {"deed", cheat.deed}};
    if (std::count(listed.begin(), listed.end(), entry) == 0) listed.push_back(entry);
  }
}

// Without a group, a proposal gives the step: the approved one, or the last. With one, only a
// certified resharing does, since the others have then moved on.
void put_proposals(Json& status, beacon::Member& member) {
  bool settled = member.current() != nullptr;
  for (const beacon::OpenCeremony& open : member.state().open) {
    const beacon::Ceremony& ceremony = member.ceremony_of(open);
    const bool approved = !open.approved.empty();
    const Standing standing = standing_in(ceremony, approved, member.key().identity());
    put_standing(status["proposals"].emplace_back(describe_proposal(ceremony, approved)), standing);
    if (!settled || (member.current() != nullptr && ceremony.certified())) {
      put_standing(status, standing);
    }
    settled |= approved;
    put_cheats(status, ceremony.cheats());
  }
}

Json empty_status(const std::string& name, const Standing& standing,
                  std::span<const std::string> problems) {
  Json status{{"name", name}, {"identity", nullptr}};
  put_standing(status, standing);
  status.update({{"group", nullptr},
                 {"latest", 0},
                 {"expected", 0},
                 {"absent", Json::array()},
                 {"proposals", Json::array()},
                 {"cheats", Json::array()},
                 {"problems", std::vector(problems.begin(), problems.end())}});
  return status;
}

std::string status_text(const Json& status) {
  return status.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string beacon_status(beacon::Member& member, const RoundFile* rounds,
                          const beacon::Producer* producer, std::span<const std::string> problems,
                          beacon::Time now) {
  const beacon::MemberState& state = member.state();
  Json status = empty_status(
      state.beacon, {"no-group", "waiting for a proposal; one member runs qeep beacon propose"},
      problems);
  status["identity"] = to_hex(member.key().identity());
  if (rounds) {
    put_standing(status,
                 standing_of_rounds(*member.current()->certified(), *rounds, producer, now));
    status["group"] = beacon::group_document(*member.current());
    status["latest"] = rounds->latest();
    status["expected"] = rounds->chain().round_at(now.unix_ms);
  } else if (member.current()) {
    put_standing(status, {"failed", "this member has a group, but cannot open its rounds"});
  }
  if (producer) status["absent"] = hex_list(producer->absent(now.steady));
  put_cheats(status, state.cheats);
  put_proposals(status, member);
  return status_text(status);
}

std::string stopped_beacon_status(const std::string& name, std::string_view step,
                                  const std::string& why) {
  return status_text(empty_status(name, {step, why}, {}));
}

}  // namespace qeep
