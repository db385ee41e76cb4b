// Public keys, points and proofs of every VRF suite, on every back end.
#include <sodium.h>

#include "base/cpu.h"
#include "tests/fuzz/fuzz.h"
#include "vrfd/curve.h"

namespace qeep::fuzz {
namespace {

constexpr int kSuites = 6;

struct Honest {
  VrfKey key;
  Proven proven;  // For the empty input.
};

const Honest& honest_for(Suite suite) {
  static const std::vector<Honest> all = [] {
    std::vector<Honest> made;
    for (int i = 0; i < kSuites; ++i) {
      VrfKey key = *Vrf::best().make_key(static_cast<Suite>(i), Bytes(kVrfSeedSize, 7));
      const Proven proven = Vrf::best().prove({&key});
      made.push_back({std::move(key), proven});
    }
    return made;
  }();
  return all.at(static_cast<std::size_t>(suite));
}

// The points that a verifier hashes, or nothing if it refuses before that. Nearly every mutated
// proof is invalid, so verdicts alone would agree whatever the arithmetic did.
std::vector<EncodedPoint> recommitted(const Curve& curve, const VerifyRequest& request) {
  Transcript t{.public_key = request.public_key, .input = request.input};
  t.gamma = EncodedPoint{request.proof.first(32)};
  std::ranges::copy(request.proof.subspan(32, t.c.size()), t.c.begin());
  std::ranges::copy(request.proof.last(t.s.size()), t.s.begin());
  curve.recommit_vartime(request.suite, {&t, 1});
  if (!t.well_formed) return {};
  return {t.h, t.u, t.v, t.cleared};
}

void check_edwards_points(const VerifyRequest& request) {
  const auto plain = recommitted(portable_curve(), request);
#if defined(__x86_64__)
  QEEP_CHECK(!cpu_features().adx || recommitted(mulx_curve(), request) == plain);
  QEEP_CHECK(!cpu_features().avx2 || recommitted(avx2_curve(), request) == plain);
#endif
  // libsodium adds only points of the curve.
  std::array<std::uint8_t, 32> sum{};
  QEEP_CHECK(plain.empty() || crypto_core_ed25519_add(sum.data(), request.public_key.data(),
                                                      request.proof.data()) == 0);
}

void check_proof(Input input) {
  const auto suite = static_cast<Suite>(input.byte() % kSuites);
  const std::size_t lane = input.byte() % Vrf::kMostLanes;
  const auto block = [&](std::size_t size) {
    const std::string_view taken = input.take(size);
    return Bytes{taken.begin(), taken.end()};
  };
  const Bytes public_key = block(public_key_size(suite));
  const Bytes proof = block(proof_size(suite));
  const VerifyRequest request{suite, public_key, bytes_of(input.rest()), proof};
  if (!on_p256(suite) && proof.size() == proof_size(suite)) check_edwards_points(request);

  // Among honest requests, it gets the verdict that it gets alone, and spoils none of theirs.
  const Honest& honest = honest_for(suite);
  std::vector batch(Vrf::kMostLanes,
                    VerifyRequest{suite, honest.key.public_key(), {}, honest.proven.proof});
  std::vector expected(batch.size(), std::optional{honest.proven.output});
  batch[lane] = request;
  expected[lane] = Vrf{portable_curve(), portable_curve()}.verify(request);
  QEEP_CHECK(Vrf::best().verify_all(batch) == expected);

  // No mutation forges a proof.
  QEEP_CHECK(!expected[lane] || (expected[lane] == honest.proven.output && request.input.empty()));
}

Texts proof_seeds() {
  Texts seeds;
  for (int suite = 0; suite < kSuites; ++suite) {
    const Honest& honest = honest_for(static_cast<Suite>(suite));
    const std::string key{text_of(honest.key.public_key())};
    const std::string proof{text_of(honest.proven.proof)};
    const std::string lead = options({suite, suite});
    seeds.push_back((lead + key).append(proof));
    // Points of small order, and numbers that are not reduced.
    for (const char filling : {'\0', '\xff'}) {
      seeds.push_back((lead + std::string(key.size(), filling)).append(proof));
      seeds.push_back((lead + key).append(proof.size(), filling));
    }
  }
  return seeds;
}

const Parser kProof{"proofs", check_proof, proof_seeds, "", 500};

}  // namespace
}  // namespace qeep::fuzz
