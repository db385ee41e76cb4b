// The steps of the edwards25519 suites that need no point arithmetic.
#pragma once

#include "vrfd/curve.h"
#include "vrfd/edwards/scalar.h"

namespace qeep::edwards {

// The first 32 bytes.
PointBytes first32(ByteView bytes);

// RFC 8032 section 5.1.5, with the scalar reduced.
void expand_seed(ByteView seed, Secret<64>& secret);

// RFC 9380 section 5.2, for the message `salt` || `input`. The result is below p.
Words hash_to_field(std::string_view domain, ByteView salt, ByteView input);
// What an Elligator suite maps to the curve, for each transcript.
void field_elements(Suite suite, Batch batch, std::span<Words> elements);

// RFC 9381 section 5.4.1.1: the first try whose y has an x. Half of all tries do.
PointBytes try_and_increment_vartime(const Transcript& t);

// RFC 9381 section 5.4.2.2, with any fresh bytes at the end. Sets each nonce.
void derive_nonces(Batch batch);
Response response_of(const Transcript& t);

// A verifier computes s B + factor Y' and s H + factor Gamma', where the prime negates the point
// if negates_points(suite).
struct VerifierScalars {
  Words s;
  Words factor;
  bool acceptable;
};
VerifierScalars verifier_scalars(Suite suite, const Transcript& t);
// Cardano adds (L - c) times a point where the others subtract c times it. That differs for
// points outside the subgroup of order L, and so do the verdicts.
constexpr bool negates_points(Suite suite) { return suite != Suite::kCardano; }

}  // namespace qeep::edwards
