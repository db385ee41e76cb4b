#include "vrfd/subgroup.h"

#include <sodium.h>

#include <algorithm>

#include "vrfd/curve.h"

namespace qeep::subgroup {

Scalar::Scalar(std::uint64_t value) { std::memcpy(bytes_.data(), &value, sizeof value); }

Scalar Scalar::reduce(ByteView bytes) {
  Scalar out;
  out.bytes_ = edwards::reduce_scalar(bytes);
  return out;
}

Scalar Scalar::of_signed(std::int64_t value) {
  constexpr std::uint64_t kBias = std::uint64_t{1} << 62;
  return Scalar{value + kBias} - Scalar{kBias};
}

Scalar Scalar::operator+(const Scalar& other) const {
  Scalar out;
  crypto_core_ed25519_scalar_add(out.bytes_.data(), bytes_.data(), other.bytes_.data());
  return out;
}

Scalar Scalar::operator-(const Scalar& other) const {
  Scalar out;
  crypto_core_ed25519_scalar_sub(out.bytes_.data(), bytes_.data(), other.bytes_.data());
  return out;
}

Scalar Scalar::operator*(const Scalar& other) const {
  Scalar out;
  crypto_core_ed25519_scalar_mul(out.bytes_.data(), bytes_.data(), other.bytes_.data());
  return out;
}

bool Scalar::operator==(const Scalar& other) const {
  return sodium_memcmp(bytes_.data(), other.bytes_.data(), bytes_.size()) == 0;
}

Scalar Scalar::inverse() const {
  Scalar out;
  QEEP_CHECK(crypto_core_ed25519_scalar_invert(out.bytes_.data(), bytes_.data()) == 0);
  return out;
}

// In the subgroup, no other point has x = 0.
bool Point::is_neutral() const {
  const edwards::Words words = edwards::canonical(x);
  return (words[0] | words[1] | words[2] | words[3]) == 0;
}

std::vector<const Arithmetic*> Arithmetic::available() {
  std::vector found{&portable_arithmetic()};
#if defined(__x86_64__)
  if (fast_fields().mulx) found.push_back(&mulx_arithmetic());
#endif
  return found;
}

const Arithmetic& Arithmetic::best() {
  static const Arithmetic& arithmetic = *available().back();
  return arithmetic;
}

const Bulk& Bulk::best() {
#if defined(__x86_64__)
  if (fast_fields().ifma) return ifma_bulk();
  if (fast_fields().avx2) return avx2_bulk();
#endif
  return portable_bulk();
}

std::vector<PointBytes> encode(std::span<const Point> points) {
  std::vector<edwards::PlainPoint> plain(points.size());
  std::ranges::transform(points, plain.begin(), [](const Point& point) {
    return edwards::PlainPoint{point.x, point.y, point.z};
  });
  edwards::normalise(plain);
  std::vector<PointBytes> encoded(points.size());
  std::ranges::transform(plain, encoded.begin(), edwards::encode);
  return encoded;
}

PointBytes encode(const Point& point) { return encode({&point, 1})[0]; }

}  // namespace qeep::subgroup
