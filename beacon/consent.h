// Who has approved a ceremony, and who has turned it down. A dealing cannot be taken back, so
// nobody deals until this shows that the ceremony can finish.
#pragma once

#include <map>
#include <set>

#include "beacon/configuration.h"

namespace qeep::beacon {

// How many more members something takes, and who could still be one of them.
struct Shortfall {
  std::size_t needed = 0;
  std::vector<Identity> candidates;

  bool is_hopeless() const { return needed > candidates.size(); }
};

class Consent {
 public:
  // Both outlive it. For a new key they are the same.
  Consent(const Proposal& proposal, const Proposal& dealers)
      : proposal_{proposal}, dealers_{dealers} {}

  // Takes any message under the cid: a member signs nothing there before its operator approves.
  void read_approval(const Message& message);
  void read_rejection(const Identity& sender, const Rejection& rejection);
  // For when the cid changes.
  void forget_approvals();

  // The approvals that are missing, of those who deal and of those who sign.
  Shortfall of_dealers() const;
  Shortfall of_signers() const;
  bool is_enough() const { return of_dealers().needed == 0 && of_signers().needed == 0; }

  const std::map<Identity, Rejection>& rejections() const { return rejections_; }
  // Old members who have approved, and said that they cannot deal.
  const std::set<Identity>& not_dealing() const { return not_dealing_; }

 private:
  Shortfall shortfall(std::span<const Identity> members, std::size_t wanted,
                      const std::set<Identity>& unable) const;

  const Proposal& proposal_;
  const Proposal& dealers_;
  std::set<Identity> approved_;
  std::set<Identity> not_dealing_;
  std::map<Identity, Rejection> rejections_;
};

}  // namespace qeep::beacon
