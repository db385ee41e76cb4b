// Round two: the members make one ordinary RFC 9381 proof together, by FROST (RFC 9591) on the two
// bases G and H.
#pragma once

#include "beacon/evaluation.h"

namespace qeep::beacon {

// It answers one package and is never stored: three answers from one pair give the share away.
struct NoncePair {
  static NoncePair draw(const Group& group, const Share& share, const Input& input,
                        const Random& random);

  Scalar d, e;
  NoncePoints points{};
};

// Nothing unless all four are points other than zero.
std::optional<std::vector<Point>> check_nonce_points(const NoncePoints& nonces);

// What follows from one package, for its signers and its coordinator alike.
class JointProof {
 public:
  // Checks the signers, and every partial and nonce.
  static Result<JointProof> open(const Group& group, const Input& input,
                                 std::span<const Contribution> signers);

  const Hash512& id() const { return id_; }
  const std::vector<Index>& signers() const { return members_; }

  // These two take one of signers().
  Scalar respond(const Share& share, const NoncePair& nonces) const;
  bool check_response(const Group& group, Index member, const Scalar& y) const;
  // From the sum of all the responses.
  Proof finish(const Scalar& sum) const;

 private:
  std::size_t place_of(Index member) const;
  Point nonce_sum(std::size_t base) const;

  Point h_;
  std::vector<Index> members_;
  std::vector<Point> gammas_;
  std::vector<std::vector<Point>> nonces_;
  std::vector<Scalar> weights_;
  std::vector<Scalar> rho_;
  PointBytes gamma_{};
  Hash512 id_{};
  Scalar c_;
};

}  // namespace qeep::beacon
