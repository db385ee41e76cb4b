// What the ECVRF skeleton asks of a group. Names follow RFC 9381 section 5.
#pragma once

#include "vrfd/hash.h"
#include "vrfd/vrf.h"

namespace qeep {

inline constexpr std::size_t kChallengeSize = 16;
using Challenge = std::array<std::uint8_t, kChallengeSize>;
using Response = std::array<std::uint8_t, 32>;

constexpr bool on_p256(Suite suite) {
  return suite == Suite::kP256Tai || suite == Suite::kP256Sswu;
}
constexpr bool is_draft03(Suite suite) {
  return suite == Suite::kCardano || suite == Suite::kAlgorand;
}

// RFC 9381 section 5.4.1.2.
inline constexpr std::string_view kEll2Domain = "ECVRF_edwards25519_XMD:SHA-512_ELL2_NU_\x04";

// The suite's hash, having read the suite's byte and then `purpose`.
Hash suite_hash(Suite suite, std::uint8_t purpose);

// One request on its way through a Curve.
struct Transcript {
  ByteView public_key;
  ByteView input;
  ByteView secret;  // What expand() made, when proving.
  ByteView fresh;

  EncodedPoint h, gamma, u, v;
  EncodedPoint cleared;  // Gamma times the cofactor.
  Secret<32> nonce;
  Challenge c{};
  Response s{};
  bool well_formed = false;
};

// From 1 to lanes() transcripts.
using Batch = std::span<Transcript>;

class Curve {
 public:
  Curve() = default;
  Curve(const Curve&) = delete;
  Curve& operator=(const Curve&) = delete;
  virtual ~Curve() = default;

  virtual std::string_view name() const = 0;
  virtual std::size_t lanes() const = 0;

  // Fills `secret` and returns the public key.
  virtual Result<EncodedPoint> expand(ByteView seed, Secret<64>& secret) const = 0;
  // Sets cleared.
  virtual void evaluate(Suite suite, Batch batch) const = 0;
  // Sets the nonce and all five points.
  virtual void commit(Suite suite, Batch batch) const = 0;
  // s, from the nonce, c and the secret.
  virtual Response respond(const Transcript& transcript) const = 0;
  // From gamma, c and s, sets well_formed and, where that holds, the other four points.
  virtual void recommit_vartime(Suite suite, Batch batch) const = 0;
};

const Curve& p256_curve();
const Curve& portable_curve();
#if defined(__x86_64__)
// The caller checks that the processor has the instructions.
const Curve& mulx_curve();
const Curve& avx2_curve();
const Curve& ifma_curve();
#endif

// Whether `curve` gives a known proof. An emulator may announce instructions that it gets wrong, as
// Bochs 2.7 does with ADX.
bool is_sound(const Curve& curve);

// The fields that this processor has, and that are sound.
struct FastFields {
  bool mulx = false;
  bool avx2 = false;
  bool ifma = false;
};
const FastFields& fast_fields();

// The arithmetic leaves scalars and their digits in its dead frames. A test checks the depth.
inline void wipe_stack(std::size_t lanes) { sodium_stackzero((8 + 24 * lanes) * kKiB); }

}  // namespace qeep
