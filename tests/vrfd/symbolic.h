// Numbers that write down what is done to them, as a problem in SMT-LIB on standard output.
//
// Each operation defines an unbounded integer, and claims that it fits its machine word. A claim
// is one (check-sat) of its opposite, so it holds where z3 answers "unsat".
#pragma once

#include <fmt/format.h>

#include <bit>

#include "base/check.h"
#include "vrfd/edwards/words.h"

namespace qeep::symbolic {

using edwards::Wide;

// An integer from 0 to `most`. z3 proves each such bound; none is taken on trust.
struct Term {
  std::string name = "0";
  Wide most = 0;
};

inline Term unknown(Wide most) {
  static int count = 0;
  Term term{fmt::format("v{}", ++count), most};
  fmt::print("(declare-const {} Int)\n", term.name);
  return term;
}

// Any integer from 0 to `most`.
inline Term any_up_to(Wide most) {
  const Term term = unknown(most);
  fmt::print("(assert (<= 0 {} {}))\n", term.name, most);
  return term;
}

inline void claim_up_to(const Term& term, Wide most) {
  fmt::print("(push) (assert (not (<= 0 {0} {1}))) (check-sat) (pop) (assert (<= 0 {0} {1}))\n",
             term.name, most);
}

template <int kBits>
class Number {
 public:
  static constexpr Wide kMost = ~Wide{0} >> (128 - kBits);

  Number() = default;
  // NOLINTNEXTLINE(*-explicit-*): the fields mix their words with plain numbers.
  Number(std::uint64_t value) : term_{std::to_string(value), value} {}
  explicit Number(Term term) : term_{std::move(term)} {}
  template <int kOtherBits>
  explicit Number(const Number<kOtherBits>& other)
      : Number{defined(other.term().most, "{}", other)} {}
  template <int kOtherBits>
  Number operator*(const Number<kOtherBits>& other) const
    requires(kOtherBits < kBits)
  {
    return *this * Number{other};
  }

  const Term& term() const { return term_; }

  friend Number operator+(const Number& a, const Number& b) {
    return defined(a.term_.most + b.term_.most, "(+ {} {})", a, b);
  }
  friend Number operator-(const Number& a, const Number& b) {
    return defined(a.term_.most, "(- {} {})", a, b);
  }
  // A product of two unknowns is any number up to that of their bounds, so the problem stays
  // linear.
  friend Number operator*(const Number& a, const Number& b) {
    Wide most = 0;
    QEEP_CHECK(!__builtin_mul_overflow(a.term_.most, b.term_.most, &most));
    return defined(most, "{}", Number{any_up_to(most)});
  }
  Number operator<<(int count) const { return *this * (std::uint64_t{1} << count); }
  Number operator>>(int count) const {
    return defined(term_.most >> count, "(div {} {})", *this, Number{std::uint64_t{1} << count});
  }
  Number operator&(std::uint64_t mask) const {
    QEEP_CHECK(std::has_single_bit(mask + 1));
    return defined(std::min<Wide>(term_.most, mask), "(mod {} {})", *this, Number{mask + 1});
  }
  Number& operator+=(const Number& other) { return *this = *this + other; }
  Number& operator&=(std::uint64_t mask) { return *this = *this & mask; }

 private:
  template <typename... Numbers>
  static Number defined(Wide most, std::string_view formula, const Numbers&... operands) {
    const Term term = unknown(std::min(most, kMost));
    fmt::print("(assert (= {} {}))\n", term.name,
               fmt::format(fmt::runtime(formula), operands.term().name...));
    claim_up_to(term, term.most);
    return Number{term};
  }

  Term term_;
};

}  // namespace qeep::symbolic
