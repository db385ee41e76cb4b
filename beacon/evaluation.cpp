#include "beacon/evaluation.h"

#include "vrfd/curve.h"

namespace qeep::beacon {
namespace {

Scalar partial_challenge(const Group& group, Index member, const Input& input,
                         const PointBytes& gamma, const PointBytes& w_g, const PointBytes& w_h) {
  return scalar_of("partial", group.id, member, input.alpha, gamma, w_g, w_h);
}

}  // namespace

Input::Input(const Group& group, Bytes given)
    : alpha{std::move(given)}, h{curve().hash_to_curve(kEll2Domain, group.public_key, alpha)} {}

Scalar fresh_nonce(const Group& group, const Share& share, const Input& input,
                   const Random& random) {
  Secret<32> fresh;
  random(fresh.expose());
  return scalar_of("nonce", fresh.expose(), share.secret, group.id, input.alpha);
}

Partial make_partial(const Group& group, const Share& share, const Input& input,
                     const Random& random) {
  const Scalar w = fresh_nonce(group, share, input, random);
  const std::vector<Point> of_h = curve().times(input.h, std::array{eighth_of(share.secret), w});
  const std::vector<PointBytes> sent = encode(std::array{of_h[0], curve().base_times(w), of_h[1]});
  const Scalar c = partial_challenge(group, share.member, input, sent[0], sent[1], sent[2]);
  return {sent[0], c, w + c * share.secret};
}

std::optional<Point> check_partial(const Group& group, Index member, const Input& input,
                                   const Partial& partial) {
  const std::optional<Point> gamma = from_wire_point(partial.gamma);
  if (!gamma) return std::nullopt;
  const Scalar minus_c = Scalar{} - partial.c;
  const std::vector<PointBytes> w = encode(
      std::array{two_multiples_vartime(partial.z, curve().base(), minus_c, group.key_of(member)),
                 two_multiples_vartime(partial.z, input.h, minus_c, *gamma)});
  const Scalar c = partial_challenge(group, member, input, partial.gamma, w[0], w[1]);
  return c == partial.c ? gamma : std::nullopt;
}

// RFC 9381 section 5.2.
VrfOutput output_of(const Point& gamma) {
  Point cleared = gamma;
  for (int i = 0; i < 3; ++i) cleared = curve().add(cleared, cleared);
  return suite_hash(Suite::kEll2, 3).add(encode(cleared)).add_byte(0).finish();
}

}  // namespace qeep::beacon
