#include "beacon/consent.h"

namespace qeep::beacon {

void Consent::read_approval(const Message& message) {
  const bool is_dealer = index_in(dealers_.members, message.sender) != 0;
  if (!is_dealer && index_in(proposal_.members, message.sender) == 0) return;
  approved_.insert(message.sender);
  const auto* approval = std::get_if<Approval>(&message.body);
  if (approval && is_dealer && approval->deals == 0) not_dealing_.insert(message.sender);
}

void Consent::read_rejection(const Identity& sender, const Rejection& rejection) {
  if (index_in(dealers_.members, sender) != 0 || index_in(proposal_.members, sender) != 0) {
    rejections_.emplace(sender, rejection);
  }
}

void Consent::forget_approvals() {
  approved_.clear();
  not_dealing_.clear();
}

// A rejection is final, so it wins over an approval in whichever order the two come.
Shortfall Consent::shortfall(std::span<const Identity> members, std::size_t wanted,
                             const std::set<Identity>& unable) const {
  Shortfall missing{wanted};
  for (const Identity& member : members) {
    if (rejections_.contains(member) || unable.contains(member)) continue;
    if (!approved_.contains(member)) {
      missing.candidates.push_back(member);
    } else if (missing.needed > 0) {
      --missing.needed;
    }
  }
  return missing;
}

Shortfall Consent::of_dealers() const {
  return shortfall(dealers_.members, dealers_.threshold, not_dealing_);
}

Shortfall Consent::of_signers() const {
  return shortfall(proposal_.members, quorum_of(proposal_.members.size(), proposal_.threshold), {});
}

}  // namespace qeep::beacon
