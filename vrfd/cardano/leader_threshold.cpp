#include "vrfd/cardano/leader_threshold.h"

#include <boost/multiprecision/cpp_int.hpp>

#include <charconv>
#include <numeric>

#include "base/text.h"

namespace qeep {
namespace {

using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                              boost::multiprecision::et_off>;

bool parse_whole(std::string_view digits, std::uint64_t& value) {
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  return error == std::errc{} && end == digits.end();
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
    // most 64 times. So the relative error is far below 2^(32 - bits), and the estimate, which has
    // `guard` bits after the point, is off by less than 2 in its last place.
    const unsigned bits = scale + guard + 32;
    const Integer exponent = log_of_ratio(b, a, bits) * stake.numerator / stake.denominator;
    const Integer estimate = (Integer{1} << (scale + guard + bits)) / exponential(exponent, bits);
    Integer floor = (estimate + 2) >> guard;
    if (floor == (estimate - 2) >> guard) return floor;
    // It is very near a whole number. It can be one only if b, which is below 2^64, is a perfect
    // power of the stake's denominator; and for such small powers, integers settle it.
    if (stake.denominator < 64) {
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
  std::string above{text.substr(0, text.find('/'))};
  std::string below{above.size() < text.size() ? text.substr(above.size() + 1) : "1"};
  if (const std::size_t point = above.find('.'); point != std::string::npos) {
    above.erase(point, 1);
    below.append(below.empty() ? 0 : above.size() - point, '0');
  }
  Fraction out;
  if (!parse_whole(above, out.numerator) || !parse_whole(below, out.denominator)) {
    return refuse("is not made of plain numbers of up to 19 digits");
  }
  if (out.denominator == 0) return refuse("divides by zero");
  if (out.numerator > out.denominator) return refuse("is more than 1");
  const std::uint64_t common = std::gcd(out.numerator, out.denominator);
  return Fraction{out.numerator / common, out.denominator / common};
}

Bytes leader_threshold(Fraction f, Fraction stake, std::size_t size) {
  const auto scale = static_cast<unsigned>(8 * size);
  Integer threshold = Integer{1} << scale;
  // With f = 1 the node lets every pool lead, whatever its stake.
  if (f.numerator == 0) {
    threshold = 0;
  } else if (f.numerator != f.denominator) {
    threshold -= losing_share(f.denominator - f.numerator, f.denominator, stake, scale);
  }
  Bytes out(size + 1);
  for (std::size_t i = out.size(); i-- > 0; threshold >>= 8) {
    out[i] = static_cast<std::uint8_t>(threshold & 0xff);
  }
  return out;
}

}  // namespace qeep
