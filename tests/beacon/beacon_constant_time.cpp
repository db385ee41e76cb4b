// Usage: valgrind beacon_constant_time
//
// Takes a group from its ceremony keys to a joint proof. Every random byte is marked undefined, so
// that Valgrind reports any branch or address that depends on a secret. What a member sends is
// marked defined again. There must be no report until a leak of the share is planted.
#include <valgrind/memcheck.h>

#include "beacon/disclosed.h"
#include "beacon/joint_proof.h"
#include "fixtures.h"

namespace qeep::beacon {

void disclose(const void* value, std::size_t size) { VALGRIND_MAKE_MEM_DEFINED(value, size); }

namespace {

template <typename T>
void publish(T& value) {
  SecretBytes wire = to_wire(value);
  VALGRIND_MAKE_MEM_DEFINED(wire.data(), wire.size());
  value = from_wire<T>(wire).value();
}

Random secret_random() {
  return [random = seeded_random(2)](MutableBytes out) {
    random(out);
    VALGRIND_MAKE_MEM_UNDEFINED(out.data(), out.size());
  };
}

Dealing deal_in_secret(const Configuration& configuration, Index dealer, const Random& random) {
  Dealer steps{configuration, dealer, random_scalar(random), random};
  for (const auto step : {&Dealer::encrypt, &Dealer::commit_to_sharing, &Dealer::answer_sharing,
                          &Dealer::prove_range, &Dealer::commit_to_link, &Dealer::answer_link}) {
    (steps.*step)();
    publish(steps.dealing);
  }
  return steps.dealing;
}

void prove_together(const Formed& formed, const Random& random) {
  const Input input{formed.group, {1, 2, 3}};
  std::vector<NoncePair> nonces;
  std::vector<Contribution> signers;
  for (const Share& share : formed.shares) {
    nonces.push_back(NoncePair::draw(formed.group, share, input, random));
    signers.push_back(
        {share.member, make_partial(formed.group, share, input, random), nonces.back().points});
  }
  publish(signers);
  const JointProof joint = *JointProof::open(formed.group, input, signers);
  for (const Share& share : formed.shares) {
    Scalar response = joint.respond(share, nonces[share.member - 1]);
    publish(response);
    QEEP_CHECK(joint.check_response(formed.group, share.member, response));
  }
}

bool only_the_planted_leak_shows() {
  const Random random = secret_random();
  Gathering gathering{2, 2};
  for (Scalar& secret : gathering.secrets) {
    VALGRIND_MAKE_MEM_UNDEFINED(&secret, sizeof secret);
    make_ceremony_key({}, {}, secret, random);
  }
  const Formed formed{gathering,
                      {deal_in_secret(gathering.configuration, 1, random),
                       deal_in_secret(gathering.configuration, 2, random)}};
  prove_together(formed, random);
  IdentityKey{random_scalar(random).bytes()}.sign({}, Rejection{});
  if (VALGRIND_COUNT_ERRORS != 0) return false;

  // The share has come through the decryption, so a report also shows that the marks survive it.
  static std::array<volatile std::uint8_t, 256> table;
  table[0] = table[formed.shares[0].secret.bytes()[0]];
  return VALGRIND_COUNT_ERRORS != 0;
}

}  // namespace
}  // namespace qeep::beacon

int main() { return qeep::beacon::only_the_planted_leak_shows() ? EXIT_SUCCESS : EXIT_FAILURE; }
