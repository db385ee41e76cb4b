#include "vrfd/cardano/leader_threshold.h"

#include <boost/multiprecision/cpp_int.hpp>

#include "base/text.h"

namespace qeep {
namespace {

using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                              boost::multiprecision::et_off>;

Integer integer_of(Fraction::Part part) {
  return Integer{static_cast<std::uint64_t>(part >> 64)} << 64 | static_cast<std::uint64_t>(part);
}

Fraction::Part part_of(const Integer& value) {
  return Fraction::Part{static_cast<std::uint64_t>(value >> 64)} << 64 |
         static_cast<std::uint64_t>(value & UINT64_MAX);
}

// Boost's own conversion would read a leading zero as octal.
bool parse_whole(std::string_view digits, Integer& value) {
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string_view::npos) {
    return false;
  }
  for (const char digit : digits) value = 10 * value + (digit - '0');
  return true;
}

// Reads "1.78e-3" as 178 and -5.
bool parse_decimal(std::string_view text, Integer& digits, int& power) {
  std::string plain{text.substr(0, text.find_first_of("eE"))};
  if (plain.size() < text.size()) {
    std::string_view exponent = text.substr(plain.size() + 1);
    const bool negative = exponent.starts_with('-');
    if (negative || exponent.starts_with('+')) exponent.remove_prefix(1);
    Integer size = 0;
    if (exponent.size() > 3 || !parse_whole(exponent, size)) return false;
    power = negative ? -static_cast<int>(size) : static_cast<int>(size);
  }
  if (const std::size_t point = plain.find('.'); point != std::string::npos) {
    plain.erase(point, 1);
    power -= static_cast<int>(plain.size() - point);
  }
  return parse_whole(plain, digits);
}

// The next three work in fixed point, with `bits` bits after the point.

// ln(a / b) = 2 atanh((a - b) / (a + b)), for a / b from 1 to 2.
Integer small_log(const Integer& a, const Integer& b, unsigned bits) {
  const Integer z = ((a - b) << bits) / (a + b);
  const Integer zz = z * z >> bits;
  Integer sum = 0;
  Integer power = z;
  for (unsigned n = 1; power != 0; n += 2, power = power * zz >> bits) sum += power / n;
  return 2 * sum;
}

Integer log_of_ratio(const Integer& a, Integer b, unsigned bits) {
  unsigned halvings = 0;
  for (; a >= 2 * b; b *= 2) ++halvings;
  return small_log(a, b, bits) + halvings * small_log(2, 1, bits);
}

Integer exponential(const Integer& x, unsigned bits) {
  Integer sum = 0;
  Integer term = Integer{1} << bits;
  for (unsigned n = 1; term != 0; term = (term * x >> bits) / n++) sum += term;
  return sum;
}

// The floor of M (a / b)^stake, for M = 2^scale and 0 < a <= b.
Integer losing_share(const Integer& a, const Integer& b, Fraction stake, unsigned scale) {
  for (unsigned guard = 64;; guard *= 2) {
    // Each series rounds a few times a term and has fewer than `bits` terms, and ln 2 counts at
    // most 128 times. So the relative error is far below 2^(32 - bits), and the estimate, which has
    // `guard` bits after the point, is off by less than 2 in its last place.
    const unsigned bits = scale + guard + 32;
    const Integer exponent =
        log_of_ratio(b, a, bits) * integer_of(stake.numerator) / integer_of(stake.denominator);
    const Integer estimate = (Integer{1} << (scale + guard + bits)) / exponential(exponent, bits);
    Integer floor = (estimate + 2) >> guard;
    if (floor == (estimate - 2) >> guard) return floor;
    // It is very near a whole number. It can be one only if b, which is below 2^128, is a perfect
    // power of the stake's denominator; and for such small powers, integers settle it.
    if (stake.denominator < 128) {
      const auto n = static_cast<unsigned>(stake.numerator);
      const auto d = static_cast<unsigned>(stake.denominator);
      return pow(floor, d) * pow(b, n) <= pow(a, n) << (scale * d) ? floor : floor - 1;
    }
  }
}

}  // namespace

Result<Fraction> Fraction::parse(std::string_view text) {
  const auto refuse = [text](std::string_view cause) {
    return bad_input("\"{}\" {}; write a fraction from 0 to 1, such as 1/20 or 0.05",
                     printable(text.substr(0, 64)), cause);
  };
  if (text.size() > 100) return refuse("is longer than 100 characters");
  const std::size_t slash = text.find('/');
  Integer above = 0;
  Integer below = 0;
  int power = 0;
  if (!parse_decimal(text.substr(0, slash), above, power) ||
      !parse_whole(slash == std::string_view::npos ? "1" : text.substr(slash + 1), below)) {
    return refuse("is not made of plain numbers");
  }
  for (; power > 0; --power) above *= 10;
  for (; power < 0; ++power) below *= 10;
  if (below == 0) return refuse("divides by zero");
  if (above > below) return refuse("is more than 1");
  const Integer common = gcd(above, below);
  if (below / common >> 128 != 0) return refuse("needs more than 38 digits");
  return Fraction{part_of(above / common), part_of(below / common)};
}

Bytes leader_threshold(Fraction f, Fraction stake, std::size_t size) {
  const auto scale = static_cast<unsigned>(8 * size);
  Integer threshold = Integer{1} << scale;
  // With f = 1 the node lets every pool lead, whatever its stake.
  if (f.numerator == 0) {
    threshold = 0;
  } else if (f.numerator != f.denominator) {
    threshold -= losing_share(integer_of(f.denominator - f.numerator), integer_of(f.denominator),
                              stake, scale);
  }
  Bytes out(size + 1);
  for (std::size_t i = out.size(); i-- > 0; threshold >>= 8) {
    out[i] = static_cast<std::uint8_t>(threshold & 0xff);
  }
  return out;
}

}  // namespace qeep
