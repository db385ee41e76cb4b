// subgroup::Bulk on any field.
#pragma once

#include "vrfd/curve.h"
#include "vrfd/edwards/comb.h"
#include "vrfd/edwards/maps.h"
#include "vrfd/subgroup.h"

namespace qeep::edwards {

template <typename F>
class EdwardsBulk final : public subgroup::Bulk {
 public:
  std::vector<subgroup::Point> base_times(Scalars scalars) const override {
    return in_lanes(scalars.size(), [scalars](std::size_t first) {
      return edwards::base_times<F>(digits_from(scalars, first));
    });
  }

  std::vector<subgroup::Point> times(const subgroup::Point& point, Scalars scalars) const override {
    const PlainComb comb = plain_comb({point.x, point.y, point.z});
    return in_lanes(scalars.size(), [&comb, scalars](std::size_t first) {
      return comb_times<F>(comb, digits_from(scalars, first));
    });
  }

  std::vector<subgroup::Point> times_each(std::span<const subgroup::Point> points,
                                          Scalars scalars) const override {
    QEEP_CHECK(points.size() == scalars.size());
    return in_lanes(points.size(), [points, scalars](std::size_t first) {
      const auto part = [&](Words subgroup::Point::* which) {
        return load<F>(from(points, first, [which](const auto& point) { return point.*which; }));
      };
      using P = subgroup::Point;
      const Comb<F> comb{{part(&P::x), part(&P::y), part(&P::z), part(&P::t)}};
      return comb.times(digits_from(scalars, first));
    });
  }

  std::optional<std::vector<subgroup::Point>> decode_times_eight_vartime(
      std::span<const PointBytes> encodings) const override {
    Mask<F> valid = ~Mask<F>{};
    auto points = in_lanes(encodings.size(), [&valid, encodings](std::size_t first) {
      const Decoded<F> decoded = decode<F>(from(encodings, first, std::identity{}));
      valid &= decoded.valid;
      return doubled(decoded.point, 3);
    });
    for (std::size_t lane = 0; lane < F::kLanes; ++lane) {
      if (lane_of<F>(valid, lane) == 0) return std::nullopt;
    }
    return points;
  }

 private:
  // value_of(item) for the items from `first` on. Spare lanes repeat the last.
  template <typename T, typename Function>
  static auto from(std::span<const T> items, std::size_t first, const Function& value_of) {
    Lanes<F, std::decay_t<decltype(value_of(items[0]))>> values;
    for (std::size_t lane = 0; lane < F::kLanes; ++lane) {
      values[lane] = value_of(items[std::min(first + lane, items.size() - 1)]);
    }
    return values;
  }

  static Lanes<F, CombDigits> digits_from(Scalars scalars, std::size_t first) {
    return from(scalars, first, [](const auto& scalar) { return comb_digits(scalar.bytes()); });
  }

  // points_from(first) fills the lanes with the results from that one on. Its frames are wiped.
  template <typename Function>
  static std::vector<subgroup::Point> in_lanes(std::size_t count, const Function& points_from) {
    std::vector<subgroup::Point> points(count);
    for (std::size_t first = 0; first < count; first += F::kLanes) {
      fill(std::span{points}.subspan(first), first, points_from);
    }
    wipe_stack(F::kLanes);
    return points;
  }

  template <typename Function>
  [[gnu::noinline]] static void fill(std::span<subgroup::Point> points, std::size_t first,
                                     const Function& points_from) {
    const Point<F> made = points_from(first);
    const auto [x, y, z, t] =
        std::array{store(made.x), store(made.y), store(made.z), store(made.t)};
    for (std::size_t lane = 0; lane < std::min(F::kLanes, points.size()); ++lane) {
      points[lane] = {x[lane], y[lane], z[lane], t[lane]};
    }
  }
};

}  // namespace qeep::edwards
