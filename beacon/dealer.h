// A dealer's one message: a share for each member, encrypted a byte at a time, with proofs that
// anyone can check (Groth, ePrint 2021/339). The work on secrets takes constant time.
#pragma once

#include "beacon/challenges.h"

namespace qeep::beacon {

// Shares out `secret`: a random one for a new key, or the dealer's old share.
Dealing deal(const Configuration& configuration, Index dealer, const Scalar& secret,
             const Random& random);

// The steps of deal(), which fill `dealing` in this order.
class Dealer {
 public:
  Dealer(const Configuration& configuration, Index dealer, const Scalar& secret, Random random);
  Dealer(const Dealer&) = delete;
  Dealer& operator=(const Dealer&) = delete;
  ~Dealer() { wipe(chunks.data(), chunks.size() * sizeof chunks[0]); }

  void encrypt();
  void commit_to_sharing();
  void answer_sharing();
  void prove_range();
  void commit_to_link();
  void answer_link();

  ByChunk<std::int64_t> chunks;  // The bytes of each member's share.
  Dealing dealing;

 private:
  bool try_range();

  const Configuration& configuration_;
  Index dealer_;
  Random random_;
  std::vector<Scalar> polynomial_, shares_, r_, p_, b_, g_;
  std::optional<SharingChallenge> sharing_;
  std::optional<RangeChallenge> range_;
};

}  // namespace qeep::beacon
