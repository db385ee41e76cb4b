#include "vrfd/edwards/base_tables.h"

#include "vrfd/edwards/comb.h"
#include "vrfd/edwards/field51.h"

namespace qeep::edwards {
namespace {

template <std::size_t kCount>
std::array<PlainAddend, kCount> as_plain_addends(const std::array<Point<Field51>, kCount>& points) {
  std::array<PlainPoint, kCount> plain;
  for (std::size_t i = 0; i < kCount; ++i) plain[i] = store(points[i])[0];
  normalise(plain);
  std::array<PlainAddend, kCount> addends;
  for (std::size_t i = 0; i < kCount; ++i) {
    const Field51 x = Field51::unpack(plain[i].x);
    const Field51 y = Field51::unpack(plain[i].y);
    const Addend<Field51> addend = as_addend<Field51>({x, y, Field51::unpack({1}), x * y});
    addends[i] = {canonical(addend[0]), canonical(addend[1]), canonical(addend[2])};
  }
  return addends;
}

BaseCombs make_base_combs() {
  BaseCombs combs;
  Point<Field51> point = base_point<Field51>();
  for (auto& comb : combs) {
    comb = as_plain_addends(comb_points(point));
    point = doubled(point, kColumnsPerBaseComb);
  }
  return combs;
}

BaseMultiples make_base_multiples() {
  BaseMultiples tables;
  Point<Field51> point = base_point<Field51>();
  for (auto& table : tables) {
    std::array<Point<Field51>, std::tuple_size_v<BaseMultiples::value_type>> points;
    points[0] = finish(neutral_sum<Field51>());
    const Addend<Field51> step = as_addend(point);
    for (std::size_t i = 1; i < points.size(); ++i) points[i] = added(points[i - 1], step);
    table = as_plain_addends(points);
    point = doubled(point, 128);
  }
  return tables;
}

}  // namespace

PlainComb plain_comb(const PlainPoint& point) {
  const Field51 z = Field51::unpack(point.z);
  return as_plain_addends(
      comb_points(finish<Field51>({Field51::unpack(point.x), z, z, Field51::unpack(point.y)})));
}

const BaseCombs& base_combs() {
  static const BaseCombs combs = make_base_combs();
  return combs;
}

const BaseMultiples& base_multiples() {
  static const BaseMultiples tables = make_base_multiples();
  return tables;
}

}  // namespace qeep::edwards
