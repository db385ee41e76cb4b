// A ceremony's first step: from the members' keys to its configuration.
#include "beacon/ceremony.h"

namespace qeep::beacon {

bool Ceremony::read_under_proposal() {
  const std::deque<Message>& messages = board_.under(sid_);
  if (keys_read_ == messages.size()) return false;
  for (; keys_read_ < messages.size(); ++keys_read_) {
    const Message& message = messages[keys_read_];
    if (const auto* key = std::get_if<CeremonyKey>(&message.body)) {
      read_key(message, *key);
    } else if (const auto* rejection = std::get_if<Rejection>(&message.body)) {
      consent_.read_rejection(message.sender, *rejection);
    } else if (const auto* list = std::get_if<KeyList>(&message.body);
               list && list->keys.size() == proposal().members.size()) {
      key_lists_.emplace(cid_of(proposal(), list->keys), list);
    }
  }
  if (!configuration_ && keys_.size() == proposal().members.size()) configure();
  return true;
}

// A second key is no offence: a member that was restored from a backup has forgotten its first.
void Ceremony::read_key(const Message& message, const CeremonyKey& key) {
  const Index member = index_in(proposal().members, message.sender);
  if (member == 0) return;
  if (!check_ceremony_key(sid_, message.sender, key)) {
    accuse(message, "it sent a ceremony key with an invalid proof");
    return;
  }
  keys_.emplace(member, &message);
  sound_keys_.emplace(member, &message);
}

const CeremonyKey* Ceremony::key_of(Index member) const {
  const auto found = keys_.find(member);
  return found == keys_.end() ? nullptr : &std::get<CeremonyKey>(found->second->body);
}

KeyList Ceremony::keys() const {
  KeyList list;
  for (const auto& [member, message] : keys_) list.keys.push_back(*key_of(member));
  return list;
}

// Whatever was read under another cid is void.
void Ceremony::configure() {
  const Result<Configuration> made = Configuration::make(proposal(), keys().keys);
  configuration_ = made ? std::optional{*made} : std::nullopt;
  failure_ = made ? "" : made.error().message;
  consent_.forget_approvals();
  others_read_ = 0;
  dealt_.clear();
  considered_ = 0;
  first_sound_.clear();
  selections_.clear();
  signatures_.clear();
  candidate_.reset();
}

bool Ceremony::has_certificate(const Hash512& cid) const {
  const Index quorum = quorum_of(proposal().members.size(), proposal().threshold);
  std::map<Hash512, std::set<Identity>> signers;
  for (const Message& message : board_.under(cid)) {
    const auto* signature = std::get_if<Endorsement>(&message.body);
    if (!signature || index_in(proposal().members, message.sender) == 0) continue;
    signers[signature->group].insert(message.sender);
    if (signers[signature->group].size() >= quorum) return true;
  }
  return false;
}

// A stream that was made anew may have a member's keys in another order than the signers saw. An
// honest member signs under one cid only, so one cid at most can have a certificate.
bool Ceremony::switch_to_certified_keys() {
  if (sound_keys_.size() == keys_.size()) return false;
  for (const auto& [cid, list] : key_lists_) {
    if ((configuration_ && configuration_->id == cid) || !has_certificate(cid)) continue;
    if (configuration_ && has_certificate(configuration_->id)) return false;
    std::map<Index, const Message*> listed;
    for (const auto& [member, message] : sound_keys_) {
      if (std::ranges::equal(to_wire(std::get<CeremonyKey>(message->body)),
                             to_wire(list->keys[member - 1]))) {
        listed.emplace(member, message);
      }
    }
    if (listed.size() < list->keys.size() || listed == keys_) continue;
    keys_ = std::move(listed);
    configure();
    return true;
  }
  return false;
}

}  // namespace qeep::beacon
