#include "vrfd/subgroup.h"

#include <sodium.h>

#include "back_ends.h"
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

void expect_bulk_multiples(const Bulk& bulk, std::size_t count) {
  const std::vector<Scalar> logs = some_scalars(count, 4);
  const std::vector<Scalar> factors(logs.rbegin(), logs.rend());
  const std::vector<Point> points = bulk.base_times(logs);
  const auto of_one = bulk.times(portable_arithmetic().base_times(Scalar{77}), factors);
  const auto of_each = bulk.times_each(points, factors);
  const auto decoded = bulk.decode_times_eight_vartime(encode(points)).value();
  for (const auto& results : {points, of_one, of_each, decoded}) ASSERT_EQ(results.size(), count);
  for (std::size_t i = 0; i < count; ++i) {
    EXPECT_EQ(encode(points[i]), sodium_base_times(logs[i]));
    EXPECT_EQ(encode(of_one[i]), sodium_base_times(Scalar{77} * factors[i]));
    EXPECT_EQ(encode(decoded[i]), sodium_base_times(Scalar{8} * logs[i]));
    // A sum reads the fourth coordinate too, and on another field.
    EXPECT_EQ(encode(Arithmetic::best().add(of_each[i], points[i])),
              sodium_base_times(logs[i] * factors[i] + logs[i]));
  }
}

TEST(Group, BulkAgreesWithLibsodiumHoweverFullTheLanesAre) {
  for (const test::BackEnd& each : test::back_ends()) {
    if (!each.can_run) continue;
    SCOPED_TRACE(each.name);
    for (const std::size_t count : {0, 1, 7, 8, 13}) expect_bulk_multiples(each.bulk(), count);
    for (std::size_t bad = 0; bad < 11; ++bad) {
      std::vector encodings(11, sodium_base_times(Scalar{3}));
      encodings[bad] = {2};
      EXPECT_FALSE(each.bulk().decode_times_eight_vartime(encodings)) << bad;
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
