#include "vrfd/subgroup.h"

#include <sodium.h>

#include "tests/support/support.h"
#include "vrfd/edwards/buckets.h"

namespace qeep::subgroup {
namespace {

std::vector<Scalar> some_scalars(std::size_t count, std::uint64_t seed) {
  std::vector scalars{Scalar{} - Scalar{1}, Scalar{}, Scalar{1}, Scalar{128}};
  while (scalars.size() < count) {
    scalars.push_back(Scalar::reduce(test::simulated(64, seed << 16 | scalars.size())));
  }
  scalars.resize(count);
  return scalars;
}

PointBytes sodium_base_times(const Scalar& scalar) {
  PointBytes point{1};  // libsodium refuses to give the neutral point.
  if (scalar != Scalar{}) {
    EXPECT_EQ(crypto_scalarmult_ed25519_base_noclamp(point.data(), scalar.bytes().data()), 0);
  }
  return point;
}

TEST(Group, MultiplesAgreeWithLibsodium) {
  const std::vector<Scalar> scalars = some_scalars(12, 1);
  for (const Arithmetic* arithmetic : Arithmetic::available()) {
    for (const Scalar& a : scalars) {
      const Point point = arithmetic->base_times(a);
      EXPECT_EQ(encode(point), sodium_base_times(a));
      const std::vector<Point> multiples = arithmetic->times(point, scalars);
      for (std::size_t i = 0; i < scalars.size(); ++i) {
        EXPECT_EQ(encode(arithmetic->add(multiples[i], point)),
                  sodium_base_times(a * scalars[i] + a));
        EXPECT_EQ(arithmetic->subtract(multiples[i], point).is_neutral(), a * scalars[i] == a);
      }
    }
  }
}

TEST(Group, ShortAndLongSumsAgreeWithLibsodium) {
  for (const std::size_t count :
       {0UL, 1UL, 7UL, edwards::kFewestForBuckets - 1, edwards::kFewestForBuckets}) {
    const std::vector<Scalar> factors = some_scalars(count, 2);
    std::vector<Scalar> logs = some_scalars(count, 3);
    std::ranges::reverse(logs);
    Scalar total;
    for (std::size_t i = 0; i < count; ++i) total += factors[i] * logs[i];
    for (const Arithmetic* arithmetic : Arithmetic::available()) {
      const std::vector<Point> points = arithmetic->times(arithmetic->base(), logs);
      EXPECT_EQ(encode(arithmetic->sum_vartime(factors, points)), sodium_base_times(total))
          << count;
    }
  }
}

TEST(Group, DecodingIsStrictAndLandsInTheSubgroup) {
  PointBytes order_two;
  order_two.fill(0xff);
  order_two.front() = 0xec;
  order_two.back() = 0x7f;
  PointBytes unreduced = order_two;
  unreduced.front() = 0xee;
  PointBytes negative_zero{1};
  negative_zero.back() = 0x80;
  PointBytes with_torsion = sodium_base_times(Scalar{5});
  ASSERT_EQ(crypto_core_ed25519_add(with_torsion.data(), with_torsion.data(), order_two.data()), 0);
  for (const Arithmetic* arithmetic : Arithmetic::available()) {
    EXPECT_TRUE(arithmetic->decode_times_eight_vartime(order_two).value().is_neutral());
    EXPECT_EQ(encode(arithmetic->decode_times_eight_vartime(with_torsion).value()),
              sodium_base_times(Scalar{40}));
    for (const PointBytes& bad : {unreduced, negative_zero, PointBytes{2}}) {
      EXPECT_FALSE(arithmetic->decode_times_eight_vartime(bad));
    }
  }
}

}  // namespace
}  // namespace qeep::subgroup
