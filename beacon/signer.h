// A member's answers to coordinators, none of whom it trusts. It keeps its nonces in memory only,
// gives each pair to one coordinator, and forgets the pair before it computes with it.
#pragma once

#include <map>

#include "beacon/joint_proof.h"
#include "beacon/seat.h"

namespace qeep::beacon {

class Signer {
 public:
  static constexpr std::size_t kPairsForEachCoordinator = 256;
  static constexpr Duration kPairLifetime = std::chrono::seconds{5};

  explicit Signer(const Seat& seat) : seat_{seat}, issued_(seat.group.size()) {}

  // The caller has applied its policy to the input: the answer gives this member's part of it away.
  void on_request(Index coordinator, const Request& request, Instant now);
  void on_package(Index coordinator, const Package& package, Instant now);
  void expire(Instant now);

 private:
  struct Issued {
    Partial partial;
    NoncePair nonces;
    Instant expiry;
  };

  const Seat& seat_;
  std::vector<std::map<Bytes32, Issued>> issued_;  // By coordinator, and by the input's hash.
};

}  // namespace qeep::beacon
