// Inversion follows Bernstein and Yang, "Fast constant-time gcd computation and modular
// inversion", with delta starting at 1/2. For 256 bits, 590 division steps are then enough.
#include "vrfd/edwards/field51.h"

namespace qeep::edwards {
namespace {

constexpr int kSteps = 60;
constexpr int kPackedSteps = 15;
constexpr int kRounds = 10;
static_assert(kSteps * kRounds >= 590);
// 2^-600, which undoes the halving that each step leaves out.
constexpr Words kUnscale{0x65683e6788dd407e, 0x90aa31a3cfc744c9, 0x855b1b224e016b14,
                         0x4469d9422c905dc1};
constexpr std::uint64_t kLow60 = (std::uint64_t{1} << kSteps) - 1;

using Limbs60 = std::array<std::int64_t, 5>;  // The last limb carries the sign.
using Limbs51 = std::array<std::int64_t, 5>;

// A round takes (f, g) to (u f + v g, q f + r g) / 2^60. No entry exceeds 2^60 in size.
struct Transition {
  std::int64_t u, v, q, r;
};

// The same for kPackedSteps steps, which need only that many bits of f and g. So a row of the
// matrix, which starts at 2^15 and is halved with them, shares their word: at bits 21 and 42.
// `zeta` is -(delta + 1/2).
Transition packed_steps(std::uint64_t& zeta, std::uint64_t f, std::uint64_t g) {
  constexpr std::uint64_t kOne = 1 << kPackedSteps;
  f = f % kOne + (kOne << 21);
  g = g % kOne + (kOne << 42);
#pragma GCC unroll 15
  for (int step = 0; step < kPackedSteps; ++step) {
    const std::uint64_t positive = opaque(static_cast<std::int64_t>(zeta) >> 63);
    const std::uint64_t odd = opaque(-(g & 1));
    const std::uint64_t swap = positive & odd;
    const std::uint64_t sum = opaque(g - swap) + ((f ^ positive) & odd);
    f ^= (f ^ g) & swap;
    g = static_cast<std::int64_t>(sum) >> 1;
    zeta = (zeta ^ swap) - 1;
  }
  // Half a unit of each field is added, so that what lies below it does not borrow.
  constexpr std::uint64_t kHalves = (std::uint64_t{1} << 41) + (1 << 20);
  const auto middle = [](std::uint64_t word) {
    return static_cast<std::int64_t>((word + (1 << 20)) << 22) >> 43;
  };
  const auto top = [](std::uint64_t word) {
    return static_cast<std::int64_t>(word + kHalves) >> 42;
  };
  return {middle(f), top(f), middle(g), top(g)};
}

Transition divide_steps(std::uint64_t& zeta, std::uint64_t f, std::uint64_t g) {
  Transition all{1, 0, 0, 1};
  for (int done = 0; done < kSteps; done += kPackedSteps) {
    const auto [u, v, q, r] = packed_steps(zeta, f, g);
    const std::uint64_t next_f = (u * f + v * g) >> kPackedSteps;
    g = (q * f + r * g) >> kPackedSteps;
    f = next_f;
    all = {u * all.u + v * all.q, u * all.v + v * all.r, q * all.u + r * all.q,
           q * all.v + r * all.r};
  }
  return all;
}

// (a f + b g) / 2^60, which is exact.
Limbs60 combine(std::int64_t a, const Limbs60& f, std::int64_t b, const Limbs60& g) {
  Limbs60 out{};
  SignedWide sum = (SignedWide{a} * f[0] + SignedWide{b} * g[0]) >> kSteps;
#pragma GCC unroll 4
  for (std::size_t i = 1; i < out.size(); ++i) {
    sum += SignedWide{a} * f[i] + SignedWide{b} * g[i];
    out[i - 1] = static_cast<std::int64_t>(sum & kLow60);
    sum >>= kSteps;
  }
  out.back() = static_cast<std::int64_t>(sum);
  return out;
}

Limbs60 to_limbs60(const Words& w) {
  return std::bit_cast<Limbs60>(std::array{w[0] & kLow60, (w[0] >> 60 | w[1] << 4) & kLow60,
                                           (w[1] >> 56 | w[2] << 8) & kLow60,
                                           (w[2] >> 52 | w[3] << 12) & kLow60, w[3] >> 48});
}

// a d + b e modulo p. The second limb may leave its 51 bits by up to 2^17, to either side.
[[gnu::always_inline]] inline Limbs51 combine_modulo_p(std::int64_t a, const Limbs51& d,
                                                       std::int64_t b, const Limbs51& e) {
  Limbs51 out{};
  SignedWide sum = 0;
#pragma GCC unroll 5
  for (std::size_t i = 0; i < out.size(); ++i) {
    sum += SignedWide{a} * d[i] + SignedWide{b} * e[i];
    out[i] = static_cast<std::int64_t>(sum & Field51::kMask);
    sum >>= 51;
  }
  sum = 19 * sum + out[0];
  out[0] = static_cast<std::int64_t>(sum & Field51::kMask);
  out[1] += static_cast<std::int64_t>(sum >> 51);
  return out;
}

}  // namespace

Words invert(const Words& value) {
  // After n rounds, f 2^(60n) = d value and g 2^(60n) = e value. At the end f is 1 or -1.
  Limbs60 f{-19, 0, 0, 0, 1 << 15};
  Limbs60 g = to_limbs60(canonical(value));
  Limbs51 d{};
  Limbs51 e{1};
  std::uint64_t zeta = -1;
  for (int round = 0; round < kRounds; ++round) {
    const auto [u, v, q, r] = divide_steps(zeta, f[0], g[0]);
    const Limbs60 next_f = combine(u, f, v, g);
    g = combine(q, f, r, g);
    f = next_f;
    const Limbs51 next_d = combine_modulo_p(u, d, v, e);
    e = combine_modulo_p(q, d, r, e);
    d = next_d;
  }
  // Taking away zero adds 2p, which leaves no limb negative.
  const Field51 inverse = (std::bit_cast<Field51>(d) - Field51{}) * Field51::unpack(kUnscale);
  return Field51::select(opaque(f.back() >> 63), Field51{} - inverse, inverse).pack();
}

}  // namespace qeep::edwards
