// subgroup::Arithmetic on a field of one lane.
#pragma once

#include "vrfd/edwards/buckets.h"
#include "vrfd/edwards/comb.h"
#include "vrfd/edwards/maps.h"
#include "vrfd/edwards/steps.h"
#include "vrfd/edwards/vartime.h"
#include "vrfd/subgroup.h"

namespace qeep::edwards {

template <typename F>
class EdwardsSubgroup final : public subgroup::Arithmetic {
 public:
  subgroup::Point base() const override { return packed(base_point<F>()); }

  subgroup::Point add(const subgroup::Point& a, const subgroup::Point& b) const override {
    return packed(added(unpacked(a), as_addend(unpacked(b))));
  }

  subgroup::Point subtract(const subgroup::Point& a, const subgroup::Point& b) const override {
    return packed(added(unpacked(a), as_addend(unpacked(b)), ~Mask<F>{}));
  }

  subgroup::Point base_times(const subgroup::Scalar& scalar) const override {
    return packed(edwards::base_times<F>({comb_digits(scalar.bytes())}));
  }

  std::vector<subgroup::Point> times(const subgroup::Point& point,
                                     std::span<const subgroup::Scalar> scalars) const override {
    const Comb<F> comb{unpacked(point)};
    std::vector<subgroup::Point> multiples(scalars.size());
    for (std::size_t i = 0; i < scalars.size(); ++i) {
      multiples[i] = packed(comb.times({comb_digits(scalars[i].bytes())}));
    }
    return multiples;
  }

  subgroup::Point sum_vartime(std::span<const subgroup::Scalar> scalars,
                              std::span<const subgroup::Point> points) const override {
    QEEP_CHECK(scalars.size() == points.size());
    if (points.size() < kFewestForBuckets) return packed(sum_of_terms_vartime(scalars, points));
    BucketSum<F> sum;
    for (std::size_t i = 0; i < points.size(); ++i) {
      sum.add_term(std::bit_cast<Words>(scalars[i].bytes()), unpacked(points[i]));
    }
    return packed(sum.total_vartime());
  }

  std::optional<subgroup::Point> decode_times_eight_vartime(
      const PointBytes& encoding) const override {
    const auto [point, valid] = decode<F>({encoding});
    if (valid == 0) return std::nullopt;
    return packed(doubled(point, 3));
  }

  subgroup::Point hash_to_curve(std::string_view domain, ByteView salt,
                                ByteView input) const override {
    const F r = F::unpack(hash_to_field(domain, salt, input));
    return packed(doubled(elligator2(r, Elligator::kRfc9380), 3));
  }

 private:
  static subgroup::Point packed(const Point<F>& p) {
    return {p.x.pack(), p.y.pack(), p.z.pack(), p.t.pack()};
  }
  static Point<F> unpacked(const subgroup::Point& p) {
    return {F::unpack(p.x), F::unpack(p.y), F::unpack(p.z), F::unpack(p.t)};
  }

  static Point<F> sum_of_terms_vartime(std::span<const subgroup::Scalar> scalars,
                                       std::span<const subgroup::Point> points) {
    std::vector<Multiples<F>> tables;
    std::vector<Term<F, Addend<F>>> terms;
    tables.reserve(points.size());  // The terms point into it.
    terms.reserve(points.size());
    for (std::size_t i = 0; i < points.size(); ++i) {
      terms.push_back(tables.emplace_back(unpacked(points[i]))
                          .times({std::bit_cast<Words>(scalars[i].bytes())}));
    }
    Sum<F> sum = neutral_sum<F>();
    for (int position = std::tuple_size_v<Digits> - 1; position >= 0; --position) {
      double_in_place(sum);
      for (const auto& term : terms) term.add_to(sum, position);
    }
    return finish(sum);
  }
};

}  // namespace qeep::edwards
