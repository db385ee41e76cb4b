// The fields against OpenSSL's numbers and the group against libsodium, on boundary values and
// seeded random ones.
#include "arithmetic.h"

#include <openssl/bn.h>
#include <sodium.h>

#include "base/handle.h"
#include "tests/support/support.h"
#include "tests/vectors/vectors.h"
#include "vrfd/edwards/steps.h"

namespace qeep::edwards {
namespace {

constexpr std::uint64_t kOnes = ~std::uint64_t{0};
constexpr Words kP{kOnes - 18, kOnes, kOnes, kLow63};

PointBytes random32(std::uint64_t seed) { return first32(test::simulated(32, seed)); }

// All below 2^255, and a multiple of eight of them.
std::vector<Words> field_values() {
  std::vector<Words> values{{0}, {1}, {2}, {19}, {38}, kI, {0, 0, 0, std::uint64_t{1} << 62}};
  for (const std::uint64_t less : {0, 1, 17, 18, 19, 20, 37}) {
    values.push_back({kOnes - less, kOnes, kOnes, kLow63});
  }
  for (int pattern = 1; pattern < 15; ++pattern) {
    const auto word = [pattern](int i) { return (pattern >> i & 1) != 0 ? kOnes : 0; };
    values.push_back({word(0), word(1), word(2), word(3) & kLow63});
  }
  while (values.size() < 104) {
    values.push_back(std::bit_cast<Words>(random32(values.size())));
    values.back()[3] &= kLow63;
  }
  return values;
}

template <typename T>
Eight<T> eight_at(const std::vector<T>& values, std::size_t at) {
  Eight<T> out;
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = values[(at + i) % values.size()];
  return out;
}

Words modulo_p(decltype(BN_mod_add) operation, const Words& a, const Words& b) {
  const auto number = [](const Words& w) {
    return owned<BN_free>(BN_lebin2bn(std::bit_cast<PointBytes>(w).data(), 32, nullptr));
  };
  const auto out = number({});
  operation(out.get(), number(a).get(), number(b).get(), number(kP).get(),
            owned<BN_CTX_free>(BN_CTX_new()).get());
  PointBytes bytes;
  BN_bn2lebinpad(out.get(), bytes.data(), bytes.size());
  return std::bit_cast<Words>(bytes);
}

Words product(const Words& a, const Words& b) { return modulo_p(BN_mod_mul, a, b); }

constexpr PointBytes kNeutral{1};
constexpr PointBytes kOfOrderFour{};

PointBytes sodium_sum(const PointBytes& p, const PointBytes& q, bool subtract = false) {
  PointBytes out;
  const auto operation = subtract ? crypto_core_ed25519_sub : crypto_core_ed25519_add;
  EXPECT_EQ(operation(out.data(), p.data(), q.data()), 0);
  return out;
}

// libsodium refuses to give the neutral point.
PointBytes sodium_times(const Scalar& k, const PointBytes& p) {
  PointBytes out;
  return crypto_scalarmult_ed25519_noclamp(out.data(), k.data(), p.data()) == 0 ? out : kNeutral;
}

PointBytes sodium_map(const Words& r) {
  PointBytes out;
  crypto_core_ed25519_from_uniform(out.data(), std::bit_cast<PointBytes>(r).data());
  return out;
}

std::vector<Scalar> scalar_values() {
  std::vector<Scalar> values{{0}, {1}, {2}, {8}, {128}, negate_scalar({1}), negate_scalar({2})};
  for (const std::uint8_t byte : Bytes{0xff, 0x88, 0x80, 0x77, 0x7f, 0x55, 0xaa}) {
    for (const std::size_t size : {16, 31}) values.push_back(reduce_scalar(Bytes(size, byte)));
  }
  while (values.size() < 100) values.push_back(reduce_scalar(random32(values.size())));
  return values;
}

class EveryField : public testing::TestWithParam<Arithmetic> {};
INSTANTIATE_TEST_SUITE_P(, EveryField, testing::ValuesIn(all_arithmetic()),
                         [](const auto& tested) { return tested.param.name; });

TEST_P(EveryField, AgreesWithBigNumbers) {
  const std::vector<Words> values = field_values();
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (std::size_t j = 0; j < values.size(); j += 8) {
      const auto got = GetParam().field(eight_at(values, i), eight_at(values, j));
      for (std::size_t lane = 0; lane < 8; ++lane) {
        const Words a = eight_at(values, i)[lane];
        const Words b = eight_at(values, j)[lane];
        const std::array expected{
            modulo_p(BN_mod_add, a, b),
            modulo_p(BN_mod_sub, a, b),
            product(a, b),
            product(a, a),
            product(product(a, b), {24}),
            product(product(a, a), {9}),
            product(modulo_p(BN_mod_sub, product(b, {2}), product(a, {3})), b)};
        for (std::size_t k = 0; k < expected.size(); ++k) {
          ASSERT_EQ(got[k][lane], expected[k]) << "values " << i << ", " << j << "; formula " << k;
        }
      }
    }
  }
}

TEST(Words, ReduceAndInvertEvery256BitValue) {
  for (Words value : field_values()) {
    for (int top = 0; top < 2; ++top, value[3] |= ~kLow63) {
      const Words reduced = product(value, {1});
      EXPECT_EQ(canonical(value), reduced);
      EXPECT_EQ(product(invert(value), value), reduced == Words{} ? Words{} : Words{1});
    }
  }
}

TEST(Words, InvertsManyValuesAndEveryPowerOfTwo) {
  for (std::uint64_t seed = 0; seed < 5000; ++seed) {
    auto value = std::bit_cast<Words>(random32(seed));
    if (seed < 256) (value = {}).at(seed / 64) = std::uint64_t{1} << seed % 64;
    ASSERT_EQ(product(invert(value), value), Words{1}) << seed;
  }
}

// Modulo p, 2 is not a square, so of x^2 and 2 x^2 only the first is.
TEST(Words, TellsSquaresFromOtherValues) {
  const std::vector<Words> values = field_values();
  for (const Words& a : values) {
    for (const Words& b : values) {
      const Words root = modulo_p(BN_mod_add, a, b);
      const Words square = product(root, root);
      ASSERT_TRUE(is_square_vartime(square));
      ASSERT_EQ(is_square_vartime(product(square, {2})), square == Words{});
    }
  }
  for (int power = 0; power < 255; ++power) {
    Words two_to_the_power{};
    two_to_the_power.at(power / 64) = std::uint64_t{1} << power % 64;
    EXPECT_EQ(is_square_vartime(two_to_the_power), power % 2 == 0);
  }
}

TEST_P(EveryField, DecodesWhatLibsodiumDoesIfItIsCanonical) {
  std::vector<PointBytes> values;
  for (const Words& y : field_values()) {
    values.push_back(std::bit_cast<PointBytes>(y));
    values.push_back(std::bit_cast<PointBytes>(Words{y[0], y[1], y[2], y[3] | ~kLow63}));
  }
  for (std::size_t at = 0; at < values.size(); at += 8) {
    const Eight<PointBytes> got = GetParam().recode(eight_at(values, at));
    for (std::size_t lane = 0; lane < 8; ++lane) {
      const PointBytes& given = values[at + lane];
      PointBytes again{};
      const bool valid =
          crypto_core_ed25519_add(again.data(), given.data(), kNeutral.data()) == 0 &&
          again == given;
      EXPECT_EQ(got[lane], valid ? given : PointBytes{}) << to_hex(given);
    }
  }
}

TEST_P(EveryField, GroupAgreesWithLibsodium) {
  const std::vector<Scalar> scalars = scalar_values();
  const auto base = std::bit_cast<PointBytes>(kBaseY);
  for (std::size_t at = 0; at < scalars.size(); at += 4) {
    const Eight<Scalar> k = eight_at(scalars, at);
    Eight<PointBytes> p;
    for (std::size_t lane = 0; lane < 8; ++lane) p[lane] = sodium_map({8 * at + lane + 1});
    const Eight<PointBytes> q{p[0], kNeutral, kOfOrderFour, p[0], p[7], p[6], p[6], p[4]};
    const auto got = GetParam().group(p, q, k);
    for (std::size_t lane = 0; lane < 8; ++lane) {
      const PointBytes kp = sodium_times(k[lane], p[lane]);
      const PointBytes kb = sodium_times(k[lane], base);
      const std::array expected{sodium_sum(p[lane], q[lane]),
                                sodium_sum(p[lane], q[lane], true),
                                sodium_sum(p[lane], p[lane]),
                                kp,
                                kb,
                                sodium_sum(kp, kb)};
      for (std::size_t i = 0; i < expected.size(); ++i) {
        ASSERT_EQ(got[i][lane], expected[i]) << "k " << to_hex(k[lane]) << "; formula " << i;
      }
    }
  }
}

TEST_P(EveryField, Draft03MapAgreesWithLibsodium) {
  const std::vector<Words> values = field_values();
  for (std::size_t at = 0; at < values.size(); at += 8) {
    const Eight<PointBytes> got = GetParam().map(eight_at(values, at), true);
    for (std::size_t i = 0; i < 8; ++i) EXPECT_EQ(got[i], sodium_map(values[at + i])) << at + i;
  }
}

TEST_P(EveryField, HashesToTheCurveAsRfc9380Does) {
  QEEP_NEED_DATA("vrf/rfc9380_edwards25519_ell2_nu.json");
  const test::Vectors file{"rfc9380_edwards25519_ell2_nu.json"};
  for (const test::Vectors& vector : file.list("/vectors")) {
    const Words u = hash_to_field(file.text("/dst"), {}, bytes_of(vector.text("/msg_ascii")));
    Bytes expected = vector.bytes("/u");
    std::ranges::reverse(expected);
    EXPECT_EQ(std::bit_cast<PointBytes>(u), first32(expected));
    const PointBytes point = first32(vector.bytes("/P_encoded"));
    EXPECT_EQ(GetParam().map({u, Words{}, u, u, u, u, Words{}, u}, false),
              (Eight<PointBytes>{point, kNeutral, point, point, point, point, kNeutral, point}));
  }
}

}  // namespace
}  // namespace qeep::edwards
