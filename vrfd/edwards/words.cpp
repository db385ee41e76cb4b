#include "vrfd/edwards/words.h"

#include <vector>

#include "base/secret.h"
#include "vrfd/edwards/field51.h"

namespace qeep::edwards {
namespace {

// Inversion follows Bernstein and Yang, "Fast constant-time gcd computation and modular
// inversion", with delta starting at 1/2. For 256 bits, 590 division steps are then enough.
constexpr int kSteps = 60;
constexpr int kRounds = 10;
static_assert(kSteps * kRounds >= 590);
// 2^-600, which undoes the halving that each step leaves out.
constexpr Words kUnscale{0x65683e6788dd407e, 0x90aa31a3cfc744c9, 0x855b1b224e016b14,
                         0x4469d9422c905dc1};
constexpr std::uint64_t kLow60 = (std::uint64_t{1} << kSteps) - 1;

__extension__ using SignedWide = __int128;
using Limbs60 = std::array<std::int64_t, 5>;  // The last limb carries the sign.

// A round takes (f, g) to (u f + v g, q f + r g) / 2^60. No entry exceeds 2^60 in size.
struct Transition {
  std::int64_t u, v, q, r;
};

Transition divide_steps(std::uint64_t& twice_delta, std::uint64_t f, std::uint64_t g) {
  std::uint64_t u = 1;
  std::uint64_t v = 0;
  std::uint64_t q = 0;
  std::uint64_t r = 1;
  for (int step = 0; step < kSteps; ++step) {
    const std::uint64_t positive = opaque(static_cast<std::int64_t>(-twice_delta) >> 63);
    const std::uint64_t odd = opaque(-(g & 1));
    const std::uint64_t swap = positive & odd;
    g += ((f ^ positive) - positive) & odd;
    q += ((u ^ positive) - positive) & odd;
    r += ((v ^ positive) - positive) & odd;
    twice_delta = (twice_delta ^ swap) - swap + 2;
    f += g & swap;
    u = (u + (q & swap)) << 1;
    v = (v + (r & swap)) << 1;
    g >>= 1;
  }
  return std::bit_cast<Transition>(Words{u, v, q, r});
}

// (a f + b g) / 2^60, which is exact.
Limbs60 combine(std::int64_t a, const Limbs60& f, std::int64_t b, const Limbs60& g) {
  Limbs60 out{};
  SignedWide sum = (SignedWide{a} * f[0] + SignedWide{b} * g[0]) >> kSteps;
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

Field51 from_signed(std::int64_t value) {
  constexpr std::uint64_t kBias = std::uint64_t{1} << 61;
  return Field51::unpack({value + kBias}) - Field51::unpack({kBias});
}

Words plus(Words value, std::uint64_t small) {
  Wide carry = small;
  for (std::uint64_t& word : value) {
    carry += word;
    word = static_cast<std::uint64_t>(carry);
    carry >>= 64;
  }
  return value;
}

}  // namespace

Words canonical(const Words& value) {
  Words low = plus({value[0], value[1], value[2], value[3] & kLow63}, 19 * (value[3] >> 63));
  // Now it is below 2p, and at least p exactly when adding 19 reaches 2^255.
  low = plus(low, 19 * (plus(low, 19)[3] >> 63));
  low[3] &= kLow63;
  return low;
}

Words invert(const Words& value) {
  // After n rounds, f 2^(60n) = d value and g 2^(60n) = e value. At the end f is 1 or -1.
  Limbs60 f{-19, 0, 0, 0, 1 << 15};
  Limbs60 g = to_limbs60(canonical(value));
  Field51 d{};
  Field51 e = Field51::unpack({1});
  std::uint64_t twice_delta = 1;
  for (int round = 0; round < kRounds; ++round) {
    const auto [u, v, q, r] = divide_steps(twice_delta, f[0], g[0]);
    const Limbs60 next_f = combine(u, f, v, g);
    g = combine(q, f, r, g);
    f = next_f;
    const Field51 next_d = d * from_signed(u) + e * from_signed(v);
    e = d * from_signed(q) + e * from_signed(r);
    d = next_d;
  }
  d = d * Field51::unpack(kUnscale);
  return Field51::select(opaque(f.back() >> 63), Field51{} - d, d).pack();
}

void normalise(std::span<PlainPoint> points) {
  std::vector<Field51> before(points.size());  // The product of the earlier points' z.
  Field51 product = Field51::unpack({1});
  for (std::size_t i = 0; i < points.size(); ++i) {
    before[i] = product;
    product = product * Field51::unpack(points[i].z);
  }
  Field51 inverse = Field51::unpack(invert(product.pack()));
  for (std::size_t i = points.size(); i-- > 0;) {
    PlainPoint& point = points[i];
    const Field51 scale = inverse * before[i];
    inverse = inverse * Field51::unpack(point.z);
    point = {canonical((Field51::unpack(point.x) * scale).pack()),
             canonical((Field51::unpack(point.y) * scale).pack()),
             {1}};
  }
  wipe(before.data(), before.size() * sizeof(Field51));  // A z tells of the scalar behind it.
}

PointBytes encode(const PlainPoint& point) {
  Words words = point.y;
  words[3] |= point.x[0] << 63;
  return std::bit_cast<PointBytes>(words);
}

// The binary algorithm for the Jacobi symbol (a / n), on two halves of 128 bits. Taking out a 2
// flips the sign where n is 3 or 5 mod 8, and a swap does where both are 3 mod 4.
bool is_square_vartime(const Words& value) {
  auto [a_low, a_high] = std::bit_cast<std::array<Wide, 2>>(value);
  Wide n_low = -Wide{19};
  Wide n_high = ~Wide{0} >> 1;
  std::uint64_t flips = 0;  // In bit 1.
  while ((a_low | a_high) != 0) {
    const int twos = std::countr_zero(static_cast<std::uint64_t>(a_low) | ~kLow63) & 63;
    a_low = a_low >> twos | Wide{static_cast<std::uint64_t>(a_high) << 1 << (63 - twos)} << 64;
    a_high >>= twos;
    const auto n = static_cast<std::uint64_t>(n_low);
    flips ^= (twos << 1) & (n ^ n >> 1);
    if ((a_low & 1) == 0) continue;

    // a becomes |a - n| and n the smaller, with masks: a branch here is never predicted.
    const Wide low = a_low - n_low;
    const Wide high = a_high - n_high - (a_low < n_low ? 1 : 0);
    const auto swap = static_cast<Wide>(static_cast<SignedWide>(high) >> 127);
    flips ^= static_cast<std::uint64_t>(swap & a_low) & n;
    n_low ^= swap & (n_low ^ a_low);
    n_high ^= swap & (n_high ^ a_high);
    a_low = (low ^ swap) - swap;
    a_high = (high ^ swap) + (low == 0 ? -swap : 0);
  }
  return (flips & 2) == 0;
}

}  // namespace qeep::edwards
