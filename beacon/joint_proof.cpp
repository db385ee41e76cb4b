#include "beacon/joint_proof.h"

#include "vrfd/curve.h"

namespace qeep::beacon {

NoncePair NoncePair::draw(const Group& group, const Share& share, const Input& input,
                          const Random& random) {
  const std::array both{fresh_nonce(group, share, input, random),
                        fresh_nonce(group, share, input, random)};
  const std::vector<PointBytes> of_g = wire_multiples(both);
  const std::vector<PointBytes> of_h = wire_multiples(input.h, both);
  return {both[0], both[1], {of_g[0], of_h[0], of_g[1], of_h[1]}};
}

std::optional<std::vector<Point>> check_nonce_points(const NoncePoints& nonces) {
  auto points = from_wire_points(nonces);
  if (!points || std::ranges::any_of(*points, &Point::is_neutral)) return std::nullopt;
  return points;
}

Result<JointProof> JointProof::open(const Group& group, const Input& input,
                                    std::span<const Contribution> signers) {
  if (signers.size() != group.threshold) {
    return bad_input("the proof has the wrong number of signers");
  }
  JointProof joint;
  for (const auto& [member, partial, nonces] : signers) {
    if (member <= (joint.members_.empty() ? 0 : joint.members_.back()) || member > group.size()) {
      return bad_input("the proof's signers are not members in ascending order");
    }
    const std::optional<Point> gamma = check_partial(group, member, input, partial);
    auto points = check_nonce_points(nonces);
    if (!gamma || !points) return bad_input("the proof's entry for member {} is invalid", member);
    joint.members_.push_back(member);
    joint.gammas_.push_back(*gamma);
    joint.nonces_.push_back(*std::move(points));
  }
  joint.h_ = input.h;
  joint.weights_ = lagrange_weights(joint.members_);
  joint.gamma_ = encode(combine(joint.weights_, joint.gammas_));

  // Every input of c feeds each rho, which is the defence against ROS in concurrent sessions.
  joint.id_ = hash_of("package", group.id, input.alpha, joint.gamma_, signers);
  for (const Index member : joint.members_) {
    joint.rho_.push_back(scalar_of("rho", joint.id_, member));
  }
  // RFC 9381 section 5.4.3.
  const auto h_u_v = encode(std::array{input.h, joint.nonce_sum(0), joint.nonce_sum(1)});
  Hash hash = suite_hash(Suite::kEll2, 2);
  hash.add(group.public_key).add(h_u_v[0]).add(joint.gamma_).add(h_u_v[1]).add(h_u_v[2]);
  const Digest digest = hash.add_byte(0).finish();
  joint.c_ = Scalar::reduce(ByteView{digest}.first(kChallengeSize));
  return joint;
}

// U for base 0, which is G, and V for base 1.
Point JointProof::nonce_sum(std::size_t base) const {
  Point plain;
  std::vector<Point> bound;
  for (const std::vector<Point>& points : nonces_) {
    plain = curve().add(plain, points[base]);
    bound.push_back(points[base + 2]);
  }
  return curve().add(plain, curve().sum_vartime(rho_, bound));
}

std::size_t JointProof::place_of(Index member) const {
  const auto found = std::ranges::find(members_, member);
  QEEP_CHECK(found != members_.end());
  return found - members_.begin();
}

Scalar JointProof::respond(const Share& share, const NoncePair& nonces) const {
  const std::size_t i = place_of(share.member);
  return nonces.d + rho_[i] * nonces.e + c_ * weights_[i] * share.secret;
}

// On both bases: a response that fits G alone would spoil the proof and name nobody.
bool JointProof::check_response(const Group& group, Index member, const Scalar& y) const {
  const std::size_t i = place_of(member);
  const std::array factors{Scalar{} - y, rho_[i], c_ * weights_[i]};
  const auto holds = [&](std::size_t base, const Point& generator, const Point& multiple) {
    const std::array points{generator, nonces_[i][base + 2], multiple};
    return curve().add(curve().sum_vartime(factors, points), nonces_[i][base]).is_neutral();
  };
  return holds(0, curve().base(), group.key_of(member)) && holds(1, h_, gammas_[i]);
}

Proof JointProof::finish(const Scalar& sum) const {
  Proof proof{};
  auto* end = std::ranges::copy(gamma_, proof.begin()).out;
  std::ranges::copy(sum.bytes(), std::copy_n(c_.bytes().begin(), kChallengeSize, end));
  return proof;
}

}  // namespace qeep::beacon
