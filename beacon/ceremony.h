// One ceremony as anyone sees it who reads the board: keys, approvals, dealings, and then the
// signatures that certify a group. It holds no secret, so members and auditors run the same code.
#pragma once

#include <memory>

#include "beacon/board.h"
#include "beacon/cheat.h"
#include "beacon/consent.h"
#include "beacon/group.h"

namespace qeep::beacon {

enum class CeremonyStep : std::uint8_t {
  kPrevious,  // The record of the group that it reshares is not whole yet.
  kKeys,
  kDealings,
  kSignatures,
  kCertified,
  kFailed,
};

class Ceremony {
 public:
  // `previous` is the ceremony that the proposal names, if it names one.
  Ceremony(const Board& board, const Message& proposal, Ceremony* previous);

  // Does a little more of the reading, at most one dealing's check. False if nothing is left to do.
  bool advance(const Random& random);

  const Sid& sid() const { return sid_; }
  const Proposal& proposal() const { return std::get<Proposal>(proposal_.body); }
  const Ceremony* previous() const { return previous_; }
  std::size_t resharings() const { return resharings_; }
  bool descends_from(ByteView sid) const;
  // Those who deal: the previous group's members, or for a new key its own.
  const Proposal& dealers() const { return (previous_ ? previous_ : this)->proposal(); }

  CeremonyStep step() const;
  // Who has not done this step, and how many more of them it takes.
  std::vector<Identity> awaited() const;
  std::size_t still_needed() const;
  const Consent& consent() const { return consent_; }
  // Too many have rejected it, or cannot deal, for it to finish.
  bool is_blocked() const;
  const std::string& failure() const { return failure_; }
  const std::vector<Cheat>& cheats() const { return cheats_; }

  const CeremonyKey* key_of(Index member) const;
  // Once every member has sent one.
  KeyList keys() const;
  const std::optional<Configuration>& configuration() const { return configuration_; }
  // What the first sound dealings form. Until it is certified, it must not be used or shown.
  const std::optional<Group>& candidate() const { return candidate_; }
  const std::optional<Group>& certified() const { return certified_; }
  std::vector<SoundDealing> dealings_of(const Group& group) const;

  // The messages from which an empty board gets as far again, those of earlier ceremonies first.
  std::vector<Message> record() const;
  // The part of it that names this ceremony and those before it.
  std::vector<Message> proposals() const;

 private:
  struct Dealt {
    // Only for one that has passed its check.
    SoundDealing as_sound() const {
      return {dealer, &std::get<Dealing>(message->body), **commitments};
    }

    const Message* message;
    Index dealer;
    Hash512 digest;
    std::optional<Result<std::vector<Point>>> commitments;  // Once it has been checked.
  };

  void accuse(const Message& message, std::string deed);
  bool advance_alone(const Random& random);
  bool read_under_proposal();
  void read_key(const Message& message, const CeremonyKey& key);
  void configure();
  bool has_certificate(const Hash512& cid) const;
  bool switch_to_certified_keys();
  bool read_under_configuration();
  void check(Dealt& dealt, const Random& random);
  bool choose(const Random& random);
  bool certify(const Random& random);
  const Message* certified_selection() const;
  std::optional<std::size_t> find(const Chosen& chosen) const;
  std::optional<Group> form(std::span<const std::size_t> places);
  void append_own_record(std::vector<Message>& messages) const;

  const Board& board_;
  const Message& proposal_;
  Sid sid_;
  Ceremony* previous_;
  std::size_t resharings_;
  std::string failure_;
  std::vector<Cheat> cheats_;

  Consent consent_{proposal(), dealers()};

  std::size_t keys_read_ = 0;
  std::map<Index, const Message*> keys_;  // Each member's first, unless others are certified.
  std::multimap<Index, const Message*> sound_keys_;
  std::map<Hash512, const KeyList*> key_lists_;  // By their cids.
  std::optional<Configuration> configuration_;

  std::size_t others_read_ = 0;
  std::vector<Dealt> dealt_;  // In the order of their coming.
  std::size_t considered_ = 0;
  std::map<Index, std::size_t> first_sound_;  // Places in dealt_.
  std::map<Hash512, const Message*> selections_;
  std::map<Hash512, std::map<Index, const Message*>> signatures_;
  std::optional<Group> candidate_;
  std::optional<Group> certified_;
};

// The board, and the ceremonies on it that somebody has asked about.
class Ceremonies {
 public:
  static constexpr std::size_t kMostResharings = 1000;

  Board& board() { return board_; }
  const Board& board() const { return board_; }
  // Null until the board has its proposal, and those of the ceremonies before it. Null for good
  // past kMostResharings.
  Ceremony* find(ByteView sid);

 private:
  Board board_;
  std::map<const Message*, std::unique_ptr<Ceremony>> ceremonies_;  // By their proposals.
};

}  // namespace qeep::beacon
