// What a member's operator can ask of it.
#include "base/text.h"
#include "beacon/member.h"

namespace qeep::beacon {
namespace {

constexpr std::int64_t kUsualPeriodMs = 30'000;
// Every round since the genesis has to be made, so a slip in it must not cost days.
constexpr std::int64_t kMostRoundsBehind = 100'000;

Result<Schedule> new_schedule(const std::string& beacon, const Terms& terms, std::int64_t unix_ms) {
  const std::int64_t period = terms.period_ms.value_or(kUsualPeriodMs);
  const std::int64_t genesis = terms.genesis_ms.value_or((unix_ms / 1000 + 1) * 1000);
  if (genesis < 0 || (period > 0 && (unix_ms - genesis) / period > kMostRoundsBehind)) {
    return bad_input("the genesis is over {} rounds ago; choose a later --genesis",
                     format_count(kMostRoundsBehind));
  }
  return Schedule{beacon, static_cast<std::uint64_t>(genesis), static_cast<std::uint64_t>(period)};
}

bool has_short_id(const Ceremony& ceremony, const Bytes32& id) {
  return ceremony.configuration() && short_id(*ceremony.configuration()) == id;
}

Error proposal_is_no_id(const Ceremony& ceremony) {
  constexpr const char* kCause = "that is the proposal's name, not the ceremony id to approve";
  if (!ceremony.configuration()) {
    return bad_input("{}; `qeep beacon status` shows the id once every member has been online",
                     kCause);
  }
  return bad_input(
      "{}; the id also covers the members' keys. Compare it with every other operator, then run "
      "`qeep beacon approve {}`",
      kCause, to_hex(short_id(*ceremony.configuration())));
}

}  // namespace

Status Member::name_previous_group(const Terms& terms, Proposal& proposal) const {
  if (!share()) {
    return bad_input(
        "this member has left the group; propose from a member that is still in the group");
  }
  if (successor_) {
    return bad_input("this member's share is obsolete; have a member of the new group propose");
  }
  if (terms.period_ms || terms.genesis_ms) {
    return bad_input("a resharing keeps the period and the genesis; leave them out");
  }
  proposal.schedule = current_->proposal().schedule;
  proposal.previous_ceremony = state_.ceremony;
  proposal.previous_group = copy_of(current_->certified()->id);
  return Ok{};
}

Result<Sid> Member::propose(const Terms& terms, std::int64_t unix_ms) {
  const std::int64_t threshold = terms.threshold.value_or(std::ssize(terms.members) / 2 + 1);
  Proposal proposal{.proposer = key_.identity(),
                    .threshold = static_cast<Index>(std::clamp<std::int64_t>(threshold, 0, 256)),
                    .members = terms.members};
  random_(proposal.fresh);
  if (current_) {
    QEEP_TRY(name_previous_group(terms, proposal));
  } else {
    proposal.schedule = QEEP_TRY(new_schedule(state_.beacon, terms, unix_ms));
  }
  QEEP_TRY(check_proposal(proposal));
  if (!current_ && place_in(proposal) == 0) {
    return bad_input("this member, {}, is not in the list; add it", to_hex(key_.identity()));
  }
  if (!has_place_for(key_.identity())) {
    return bad_input(
        "this member has {} proposals open already; drop one of them with `qeep beacon reject`",
        kMostOpenOfOne);
  }
  const Sid sid = sid_of(proposal);
  receive(encode_message(key_.sign(sid, proposal)));
  const Ceremony* ceremony = ceremonies_.find(sid);
  if (ceremony == nullptr) {
    return unavailable(
        "the broker's stream is full, or the key has had its {} resharings; see `qeep beacon "
        "status`",
        format_count(Ceremonies::kMostResharings));
  }
  QEEP_TRY(join(*ceremony));
  return sid;
}

Status Member::approve(const Bytes32& id) {
  const auto found = std::ranges::find_if(state_.open, [&](const OpenCeremony& open) {
    return open.sid == id || has_short_id(ceremony_of(open), id);
  });
  if (found == state_.open.end()) {
    if (current_ != nullptr && has_short_id(*current_, id)) return Ok{};
    return bad_input(
        "no ceremony here has this id; compare the output of `qeep beacon status` with the other "
        "members'. If their id differs, reject the proposal");
  }
  const Ceremony& ceremony = ceremony_of(*found);
  if (found->sid == id) return proposal_is_no_id(ceremony);
  for (const OpenCeremony& other : state_.open) {
    // One that a certified group has overtaken must not keep this member out of that group.
    if (other.approved.empty() || other.sid == found->sid || ceremony.certified()) continue;
    return bad_input(
        "this member has already approved the proposal {}; drop that proposal first, with `qeep "
        "beacon reject`",
        to_hex(other.sid));
  }
  if (!holds_key_for(*found, ceremony)) {
    return bad_input(
        "this ceremony lists another key for this member than its own; drop the ceremony with "
        "`qeep beacon reject`, and propose again");
  }
  OpenCeremony open = *found;
  open.approved = copy_of(ceremony.configuration()->id);
  add_messages(open.messages, ceremony.record());
  return commit_open(open);
}

Status Member::check_harmless_to_reject(const OpenCeremony& open) {
  constexpr const char* kRemedy = "to reject it anyway, add --force";
  const Ceremony& ceremony = ceremony_of(open);
  if (std::ranges::count(state_.dealt, open.approved, &DealtShare::cid) != 0) {
    return bad_input(
        "this member has dealt its share, which cannot be undone: the proposed members may get the "
        "key, and this member can deal for no other resharing of its group; {}",
        kRemedy);
  }
  if (!open.dealing.empty() || !open.endorsed.empty() || ceremony.certified()) {
    return bad_input(
        "the new group is certified, or may still be, so by rejecting it this member would lose "
        "its share for good; {}",
        kRemedy);
  }
  return Ok{};
}

Status Member::reject(const Bytes32& id, ShareLoss loss) {
  MemberState next = state_;
  const auto found = std::ranges::find_if(next.open, [&](const OpenCeremony& open) {
    return open.sid == id || has_short_id(ceremony_of(open), id);
  });
  if (found == next.open.end()) {
    return bad_input("no open proposal has this id; `qeep beacon status` lists the open proposals");
  }
  if (loss == ShareLoss::kRefused) QEEP_TRY(check_harmless_to_reject(*found));
  next.rejected.push_back(found->sid);
  next.open.erase(found);
  return commit(std::move(next));
}

}  // namespace qeep::beacon
