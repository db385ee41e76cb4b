// Verifiable random functions: the four curve suites of RFC 9381, and draft 03 as Cardano and
// Algorand use it.
//
// A key and an input go in; an output, and a proof that anyone can check, come out. vrf.cpp is the
// one ECVRF skeleton, and leaves the group's work to a Curve (curve.h): OpenSSL's P-256, or our
// edwards25519 on one of four fields. The calls that take many requests fill the vector lanes
// with them, whatever their keys, and give exactly what the single calls give.
//
// Nothing here has state, so any thread may call anything. Time depends on no secret key and no
// nonce. It may depend on the input, and on all that a verifier sees.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/secret.h"
#include "vrfd/short_bytes.h"

namespace qeep {

enum class Suite : std::uint8_t { kEll2, kTai, kP256Tai, kP256Sswu, kCardano, kAlgorand };

constexpr std::string_view name_of(Suite suite) {
  constexpr std::array kNames{"ell2", "tai", "p256-tai", "p256-sswu", "cardano", "algorand"};
  return kNames.at(static_cast<std::size_t>(suite));
}

inline constexpr std::size_t kVrfSeedSize = 32;
inline constexpr std::size_t kPoolNonceSize = 32;
inline constexpr std::size_t kMaxVrfInput = kMiB;

using EncodedPoint = ShortBytes<33>;
using VrfOutput = ShortBytes<64>;

struct Proven {
  ShortBytes<81> proof;
  VrfOutput output;
  bool operator==(const Proven&) const = default;
};

// For whoever takes inputs from users, and holds them to kMaxVrfInput.
Error input_too_large();

std::size_t public_key_size(Suite suite);
std::size_t proof_size(Suite suite);

// A secret key, expanded for use.
class VrfKey {
 public:
  Suite suite() const { return suite_; }
  const EncodedPoint& public_key() const { return public_key_; }

 private:
  friend class Vrf;
  explicit VrfKey(Suite suite) : suite_{suite} {}

  Suite suite_;
  EncodedPoint public_key_;
  Secret<64> expanded_;  // The secret scalar, then the key from which nonces derive.
};

struct ProveRequest {
  const VrfKey* key;
  ByteView input;
  // Empty for the suite's deterministic nonce. Else kPoolNonceSize fresh bytes, which are hashed
  // with the secret key and the input, so that even known or repeated ones reveal nothing.
  ByteView fresh;
};

struct VerifyRequest {
  Suite suite;
  ByteView public_key;
  ByteView input;
  ByteView proof;
};

class Curve;

class Vrf {
 public:
  static constexpr std::size_t kMostLanes = 8;
  // A pass through the lanes, full or not, costs a little more than two lone requests.
  static constexpr std::size_t kFewestForLanes = 3;

  // The fastest back end that this machine has.
  static const Vrf& best();
  // Each back end that this machine may use, the portable one first and the best last.
  static std::vector<Vrf> available();
  // Lone requests on edwards25519 go to `single`, and those that come together to `lanes`.
  Vrf(const Curve& single, const Curve& lanes) : single_{&single}, lanes_{&lanes} {}

  std::string name() const;  // Such as "portable", "mulx" or "mulx+avx2".
  std::size_t lanes() const;

  // On P-256 the seed is the secret scalar itself, and is refused if out of range.
  Result<VrfKey> make_key(Suite suite, ByteView seed) const;

  Proven prove(const ProveRequest& request) const;
  std::vector<Proven> prove_all(std::span<const ProveRequest> requests) const;

  // The output alone, for little more than half the work.
  VrfOutput evaluate(const ProveRequest& request) const;
  std::vector<VrfOutput> evaluate_all(std::span<const ProveRequest> requests) const;

  // The output, if the proof is valid. A key or a proof of the wrong size is not.
  std::optional<VrfOutput> verify(const VerifyRequest& request) const;
  std::vector<std::optional<VrfOutput>> verify_all(std::span<const VerifyRequest> requests) const;

  // Known answers for every suite, alone and in lanes.
  Status self_test() const;

 private:
  const Curve& curve_for(Suite suite, std::size_t waiting) const;
  template <typename Request, typename Work>
  void in_lanes(std::span<const Request> requests, const Work& work) const;

  const Curve* single_;
  const Curve* lanes_;
};

}  // namespace qeep
