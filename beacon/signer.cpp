#include "beacon/signer.h"

namespace qeep::beacon {

void Signer::expire(Instant now) {
  for (auto& pairs : issued_) {
    std::erase_if(pairs, [now](const auto& pair) { return pair.second.expiry <= now; });
  }
}

// A request that comes again gets the same commitment, so a replay uses nothing up. Past half of
// its life a pair is replaced instead, since it might expire before its package came.
void Signer::on_request(Index coordinator, const Request& request, Instant now) {
  const Input input{seat_.group, request.alpha};
  if (!check_partial(seat_.group, coordinator, input, request.partial)) {
    seat_.accuse(coordinator, "it sent an invalid part of a proof");
    return;
  }
  auto& pairs = issued_[coordinator - 1];
  const Bytes32 name = blake2b(input.alpha);
  if (pairs.contains(name) && pairs.at(name).expiry - now < kPairLifetime / 2) pairs.erase(name);
  if (!pairs.contains(name)) {
    if (pairs.size() >= kPairsForEachCoordinator) return;
    pairs.emplace(name, Issued{make_partial(seat_.group, seat_.share, input, seat_.random),
                               NoncePair::draw(seat_.group, seat_.share, input, seat_.random),
                               now + kPairLifetime});
  }
  const Issued& issued = pairs.at(name);
  seat_.send(coordinator, Commitment{input.alpha, issued.partial, seat_.identity_of(coordinator),
                                     issued.nonces.points});
}

void Signer::on_package(Index coordinator, const Package& package, Instant now) {
  auto& pairs = issued_[coordinator - 1];
  const auto found = pairs.find(blake2b(package.alpha));
  const auto own = std::ranges::find(package.signers, seat_.share.member, &Contribution::member);
  if (found == pairs.end() || own == package.signers.end() ||
      own->nonces != found->second.nonces.points) {
    return;
  }
  const Issued issued = pairs.extract(found).mapped();
  if (issued.expiry <= now) return;

  const auto joint = JointProof::open(seat_.group, {seat_.group, package.alpha}, package.signers);
  if (!joint) {
    seat_.accuse(coordinator,
                 joint.error().at("it sent an invalid request for a joint proof").message);
    return;
  }
  seat_.send(coordinator, Response{joint->id(), joint->respond(seat_.share, issued.nonces)});
}

}  // namespace qeep::beacon
