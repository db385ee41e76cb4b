// The subgroup of edwards25519 whose order is the prime L, for protocols that are built on the VRF.
//
// Everything takes constant time unless its name ends in _vartime. Nothing here has state, so any
// thread may call anything.
#pragma once

#include <optional>
#include <vector>

#include "base/bytes.h"
#include "base/secret.h"
#include "vrfd/edwards/scalar.h"

namespace qeep::subgroup {

using edwards::PointBytes;

// An integer modulo L. Any may be a secret, so each wipes itself.
class Scalar {
 public:
  Scalar() = default;
  explicit Scalar(std::uint64_t value);
  Scalar(const Scalar&) = default;
  Scalar& operator=(const Scalar&) = default;
  ~Scalar() { wipe(bytes_); }

  // Of up to 64 little-endian bytes.
  static Scalar reduce(ByteView bytes);
  // `value` is below 2^62 in size.
  static Scalar of_signed(std::int64_t value);

  const edwards::Scalar& bytes() const { return bytes_; }
  Scalar operator+(const Scalar& other) const;
  Scalar operator-(const Scalar& other) const;
  Scalar operator*(const Scalar& other) const;
  Scalar& operator+=(const Scalar& other) { return *this = *this + other; }
  Scalar& operator-=(const Scalar& other) { return *this = *this - other; }
  bool operator==(const Scalar& other) const;
  // Of a scalar that is not 0.
  Scalar inverse() const;

 private:
  edwards::Scalar bytes_{};
};

// In extended coordinates. The default is the neutral point.
struct Point {
  edwards::Words x{};
  edwards::Words y{1};
  edwards::Words z{1};
  edwards::Words t{};

  bool is_neutral() const;
};

// The group's operations on one of the fields.
class Arithmetic {
 public:
  // The fastest that this machine has.
  static const Arithmetic& best();
  // Each that this machine has, the portable one first.
  static std::vector<const Arithmetic*> available();

  Arithmetic() = default;
  Arithmetic(const Arithmetic&) = delete;
  Arithmetic& operator=(const Arithmetic&) = delete;
  virtual ~Arithmetic() = default;

  virtual Point base() const = 0;
  virtual Point add(const Point& a, const Point& b) const = 0;
  virtual Point subtract(const Point& a, const Point& b) const = 0;
  virtual Point base_times(const Scalar& scalar) const = 0;
  // The multiples of one point, which share most of the work.
  virtual std::vector<Point> times(const Point& point, std::span<const Scalar> scalars) const = 0;
  // The sum of scalars[i] * points[i].
  virtual Point sum_vartime(std::span<const Scalar> scalars,
                            std::span<const Point> points) const = 0;
  // Eight times the point that RFC 8032 decodes, which is in the subgroup whatever was encoded.
  virtual std::optional<Point> decode_times_eight_vartime(const PointBytes& encoding) const = 0;
  // RFC 9380's encode_to_curve with Elligator 2, of the message `salt` || `input`.
  virtual Point hash_to_curve(std::string_view domain, ByteView salt, ByteView input) const = 0;
};

// The same on many values at once, which fill a field's lanes. A dealing is made and read so.
class Bulk {
 public:
  using Scalars = std::span<const Scalar>;

  static const Bulk& best();

  Bulk() = default;
  Bulk(const Bulk&) = delete;
  Bulk& operator=(const Bulk&) = delete;
  virtual ~Bulk() = default;

  virtual std::vector<Point> base_times(Scalars scalars) const = 0;
  // The multiples of one public point.
  virtual std::vector<Point> times(const Point& point, Scalars scalars) const = 0;
  // Each scalars[i] * points[i].
  virtual std::vector<Point> times_each(std::span<const Point> points, Scalars scalars) const = 0;
  // Nothing unless all of them are points.
  virtual std::optional<std::vector<Point>> decode_times_eight_vartime(
      std::span<const PointBytes> encodings) const = 0;
};

// As in RFC 8032, with one inversion for all.
std::vector<PointBytes> encode(std::span<const Point> points);
PointBytes encode(const Point& point);

// For best() and available(). The caller checks that the processor has the instructions.
const Arithmetic& portable_arithmetic();
const Arithmetic& mulx_arithmetic();
const Bulk& portable_bulk();
const Bulk& avx2_bulk();
const Bulk& ifma_bulk();

}  // namespace qeep::subgroup
