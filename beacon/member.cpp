#include "beacon/member.h"

#include "base/text.h"
#include "beacon/dealer.h"

namespace qeep::beacon {
namespace {

constexpr std::int64_t kUsualPeriodMs = 30'000;
// Every round since the genesis has to be made, so a slip in it must not cost days.
constexpr std::int64_t kMostRoundsBehind = 100'000;

Bytes as_bytes(ByteView view) { return {view.begin(), view.end()}; }

void add_messages(std::vector<Bytes>& to, std::span<const Message> messages) {
  for (const Message& message : messages) {
    Bytes bytes = encode_message(message);
    if (std::ranges::count(to, bytes) == 0) to.push_back(std::move(bytes));
  }
}

Result<Schedule> new_schedule(const std::string& beacon, const Terms& terms, std::int64_t unix_ms) {
  const std::int64_t period = terms.period_ms.value_or(kUsualPeriodMs);
  const std::int64_t genesis = terms.genesis_ms.value_or((unix_ms / 1000 + 1) * 1000);
  if (genesis < 0 || (period > 0 && (unix_ms - genesis) / period > kMostRoundsBehind)) {
    return bad_input("the genesis is over {} rounds ago; choose a later one",
                     format_count(kMostRoundsBehind));
  }
  return Schedule{beacon, static_cast<std::uint64_t>(genesis), static_cast<std::uint64_t>(period)};
}

}  // namespace

Bytes32 short_id(const Configuration& configuration) {
  Bytes32 id;
  std::copy_n(configuration.id.begin(), id.size(), id.begin());
  return id;
}

Member::Member(MemberState state, Random random, Save save)
    : state_{std::move(state)}, random_{std::move(random)}, save_{std::move(save)} {}

Result<std::unique_ptr<Member>> Member::open(const std::string& beacon,
                                             std::optional<ByteView> stored, Random random,
                                             Save save) {
  MemberState state =
      stored ? QEEP_TRY(decode_state(*stored)) : MemberState{beacon, random_scalar(random)};
  if (state.beacon != beacon && !(state.ceremony.empty() && state.open.empty())) {
    return unavailable("it belongs to the beacon '{}'; set name to that", printable(state.beacon));
  }
  state.beacon = beacon;
  std::unique_ptr<Member> member{new Member{std::move(state), std::move(random), std::move(save)}};
  QEEP_TRY(stored ? member->restore() : member->commit(member->state_));
  return member;
}

// The record is checked again, as anyone's would be.
Status Member::restore() {
  const Error unsound = unavailable("its record does not hold; restore the file");
  for (const Bytes& message : state_.record) receive(message);
  for (const OpenCeremony& open : state_.open) {
    for (const Bytes& message : open.messages) receive(message);
    if (ceremonies_.find(open.sid) == nullptr) return unsound;
  }
  if (state_.ceremony.empty()) return Ok{};
  current_ = ceremonies_.find(state_.ceremony);
  while (current_ && current_->advance(random_)) {
  }
  if (!current_ || !current_->certified()) return unsound;
  const std::optional<Share> held = share();
  if (held && !held->fits(*current_->certified())) return unsound;
  return Ok{};
}

Status Member::commit(MemberState next) {
  QEEP_TRY(save_(encode_state(next)));
  state_ = std::move(next);
  ++revision_;
  unread_proposals_ = true;
  return Ok{};
}

Status Member::commit_open(const OpenCeremony& changed) {
  MemberState next = state_;
  const auto same = std::ranges::find(next.open, changed.sid, &OpenCeremony::sid);
  (same == next.open.end() ? next.open.emplace_back() : *same) = changed;
  QEEP_TRY(commit(std::move(next)));
  for (const Bytes& message : changed.messages) receive(message);
  return Ok{};
}

Index Member::place_in(const Proposal& proposal) const {
  return index_in(proposal.members, key_.identity());
}

std::optional<Share> Member::share() const {
  const Index place = current_ ? place_in(current_->proposal()) : 0;
  return place == 0 ? std::nullopt : std::optional{Share{place, state_.share}};
}

std::vector<Bytes> Member::posts() const {
  std::vector<Bytes> all = state_.record;
  for (const OpenCeremony& open : state_.open) {
    all.insert(all.end(), open.messages.begin(), open.messages.end());
    if (!open.dealing.empty()) all.push_back(open.dealing);
  }
  return all;
}

Result<bool> Member::step() {
  if (QEEP_TRY(join_next())) return true;
  for (const OpenCeremony& open : state_.open) {
    Ceremony& ceremony = ceremony_of(open);
    if (ceremony.advance(random_)) return true;
    for (const Cheat& cheat : ceremony.cheats()) {
      // Until the operator has approved them, its members may be made up.
      if (open.approved.empty()) break;
      if (std::ranges::count(state_.cheats, cheat.identity, &Cheat::identity) != 0) continue;
      QEEP_TRY(accuse(cheat));
      return true;
    }
    if (QEEP_TRY(take_part(open))) return true;
  }
  return false;
}

// A member who holds a key hears only of what carries that key on, and only from its holders.
bool Member::concerns_us(const Ceremony& ceremony) const {
  const Proposal& proposal = ceremony.proposal();
  if (proposal.schedule.name != state_.beacon) return false;
  if (index_in(ceremony.dealers().members, proposal.proposer) == 0) return false;
  if (current_ && !ceremony.descends_from(current_->sid())) return false;
  return place_in(proposal) != 0 || (share() && ceremony.previous() == current_);
}

bool Member::has_place_for(const Identity& proposer) {
  const std::size_t taken = std::ranges::count_if(state_.open, [&](const OpenCeremony& open) {
    return ceremony_of(open).proposal().proposer == proposer;
  });
  const bool known = current_ != nullptr || proposer == key_.identity();
  return taken < kMostOpenOfOne && (known || state_.open.size() < kMostOpen);
}

Result<bool> Member::join_next() {
  if (!unread_proposals_) return false;
  const Board& board = ceremonies_.board();
  for (const Sid& sid : board.proposed()) {
    Ceremony* ceremony = ceremonies_.find(sid);
    if (ceremony == nullptr || !concerns_us(*ceremony) ||
        !has_place_for(ceremony->proposal().proposer) ||
        std::ranges::count(state_.open, sid, &OpenCeremony::sid) != 0 ||
        std::ranges::count(state_.rejected, sid) != 0) {
      continue;
    }
    // Nothing is stored for the resharing of a group that has no certificate.
    if (ceremony->step() == CeremonyStep::kPrevious) {
      if (ceremony->advance(random_)) return true;
      continue;
    }
    // A key of ours whose secret is gone, as after a restore, must not be followed by a second.
    const bool keyed = std::ranges::any_of(board.under(sid), [this](const Message& message) {
      return message.sender == key_.identity() && std::holds_alternative<CeremonyKey>(message.body);
    });
    if (keyed) continue;
    QEEP_TRY(join(*ceremony));
    return true;
  }
  unread_proposals_ = false;
  return false;
}

Status Member::join(const Ceremony& ceremony) {
  OpenCeremony open{ceremony.sid(), random_scalar(random_)};
  add_messages(open.messages, ceremony.proposals());
  if (place_in(ceremony.proposal()) != 0) {
    const Message key =
        key_.sign(open.sid, make_ceremony_key(open.sid, key_.identity(), open.key_secret, random_));
    add_messages(open.messages, {&key, 1});
  }
  return commit_open(open);
}

Result<bool> Member::take_part(const OpenCeremony& open) {
  Ceremony& ceremony = ceremony_of(open);
  const auto& configuration = ceremony.configuration();
  if (!configuration || !std::ranges::equal(configuration->id, open.approved)) return false;
  const bool can_deal =
      ceremony.previous() == nullptr || (ceremony.previous() == current_ && share());
  const bool can_sign = place_in(ceremony.proposal()) != 0;
  if (ceremony.step() == CeremonyStep::kCertified) {
    QEEP_TRY(adopt(open, ceremony));
  } else if (ceremony.step() == CeremonyStep::kDealings && can_deal && open.dealing.empty()) {
    QEEP_TRY(deal_for(open, ceremony));
  } else if (ceremony.step() == CeremonyStep::kSignatures && can_sign && open.endorsed.empty()) {
    QEEP_TRY(endorse(open, ceremony));
  } else {
    return false;
  }
  return true;
}

Status Member::deal_for(OpenCeremony open, const Ceremony& ceremony) {
  const Configuration& configuration = *ceremony.configuration();
  const Scalar secret = ceremony.previous() ? state_.share : random_scalar(random_);
  open.dealing = encode_message(key_.sign(
      configuration.id, deal(configuration, place_in(ceremony.dealers()), secret, random_)));
  return commit_open(open);
}

Status Member::endorse(OpenCeremony open, const Ceremony& ceremony) {
  const Group& group = *ceremony.candidate();
  open.endorsed = as_bytes(group.id);
  open.endorsed_share = QEEP_TRY(open_share(group, ceremony.dealings_of(group),
                                            place_in(ceremony.proposal()), open.key_secret))
                            .secret;
  add_messages(open.messages, ceremony.record());
  add_messages(open.messages, std::array{key_.sign(open.approved, group.selection),
                                         key_.sign(open.approved, Endorsement{group.id})});
  return commit_open(open);
}

// A member who is not in the new group has no share to wait for, and erases its old one now.
Status Member::adopt(const OpenCeremony& open, Ceremony& ceremony) {
  const Group& group = *ceremony.certified();
  MemberState next = state_;
  next.share = Scalar{};
  if (std::ranges::equal(group.id, open.endorsed)) {
    next.share = open.endorsed_share;
  } else if (const Index place = place_in(ceremony.proposal()); place != 0) {
    next.share =
        QEEP_TRY(open_share(group, ceremony.dealings_of(group), place, open.key_secret)).secret;
  }
  next.ceremony = as_bytes(ceremony.sid());
  next.record.clear();
  add_messages(next.record, ceremony.record());
  std::erase_if(next.open, [&](const OpenCeremony& other) {
    return !ceremony_of(other).descends_from(ceremony.sid());
  });
  QEEP_TRY(commit(std::move(next)));
  current_ = &ceremony;
  return Ok{};
}

Result<Sid> Member::propose(const Terms& terms, std::int64_t unix_ms) {
  const std::int64_t threshold = terms.threshold.value_or(std::ssize(terms.members) / 2 + 1);
  Proposal proposal{.proposer = key_.identity(),
                    .threshold = static_cast<Index>(std::clamp<std::int64_t>(threshold, 0, 256)),
                    .members = terms.members};
  random_(proposal.fresh);
  if (current_) {
    if (!share()) {
      return bad_input("this member has left the group; have one that is in it propose");
    }
    if (terms.period_ms || terms.genesis_ms) {
      return bad_input("a resharing keeps the period and the genesis; leave them out");
    }
    proposal.schedule = current_->proposal().schedule;
    proposal.previous_ceremony = state_.ceremony;
    proposal.previous_group = as_bytes(current_->certified()->id);
  } else {
    proposal.schedule = QEEP_TRY(new_schedule(state_.beacon, terms, unix_ms));
  }
  QEEP_TRY(check_proposal(proposal));
  if (!current_ && place_in(proposal) == 0) {
    return bad_input("this member, {}, is not in the list; add it", to_hex(key_.identity()));
  }
  if (!has_place_for(key_.identity())) {
    return bad_input("this member has {} proposals open already; reject one", kMostOpenOfOne);
  }
  const Sid sid = sid_of(proposal);
  receive(encode_message(key_.sign(sid, proposal)));
  const Ceremony* ceremony = ceremonies_.find(sid);
  if (ceremony == nullptr) {
    return unavailable(
        "the broker's stream is full, or the key has had its {} resharings; see "
        "qeep beacon status",
        format_count(Ceremonies::kMostResharings));
  }
  QEEP_TRY(join(*ceremony));
  return sid;
}

Status Member::approve(const Bytes32& id) {
  const auto has_id = [&](const OpenCeremony& open) {
    const auto& configuration = ceremony_of(open).configuration();
    return configuration && short_id(*configuration) == id;
  };
  const auto found = std::ranges::find_if(state_.open, has_id);
  if (found == state_.open.end()) {
    if (current_ != nullptr && short_id(*current_->configuration()) == id) return Ok{};
    return bad_input(
        "no ceremony here has this id; compare qeep beacon status with the other members, and if "
        "theirs differs, reject the proposal");
  }
  for (const OpenCeremony& other : state_.open) {
    if (other.approved.empty() || other.sid == found->sid) continue;
    return bad_input("the proposal {} is approved already; reject it first", to_hex(other.sid));
  }
  const Ceremony& ceremony = ceremony_of(*found);
  const CeremonyKey* own = ceremony.key_of(place_in(ceremony.proposal()));
  if (own != nullptr && own->key != wire_multiples({&found->key_secret, 1})[0]) {
    return bad_input("this ceremony has another key for this member; reject it, and propose again");
  }
  OpenCeremony open = *found;
  open.approved = as_bytes(ceremony.configuration()->id);
  add_messages(open.messages, ceremony.record());
  return commit_open(open);
}

Status Member::reject(const Bytes32& id, ShareLoss loss) {
  MemberState next = state_;
  const auto found = std::ranges::find_if(next.open, [&](const OpenCeremony& open) {
    const auto& configuration = ceremony_of(open).configuration();
    return open.sid == id || (configuration && short_id(*configuration) == id);
  });
  if (found == next.open.end()) {
    return bad_input("no open proposal has this id; qeep beacon status lists them");
  }
  if (loss == ShareLoss::kRefused &&
      (!found->endorsed.empty() || ceremony_of(*found).certified())) {
    return bad_input(
        "this group is certified, or may yet be, and this member would lose its share "
        "for good; to reject it all the same, add --force");
  }
  next.rejected.push_back(found->sid);
  next.open.erase(found);
  return commit(std::move(next));
}

// Only a member's first offence is kept.
Status Member::accuse(const Cheat& cheat) {
  if (std::ranges::count(state_.cheats, cheat.identity, &Cheat::identity) != 0) return Ok{};
  MemberState next = state_;
  next.cheats.push_back(cheat);
  return commit(std::move(next));
}

}  // namespace qeep::beacon
