#include "arithmetic_of.h"
#include "back_ends.h"
#include "vrfd/edwards/edwards_bulk.h"
#include "vrfd/edwards/field51x8.h"

namespace qeep {
namespace {

// IFMA's two instructions, as Intel's manual defines them.
struct PlainLane {
  // Not std::uint64_t, so that the linker shares no template with the real instructions' file.
  using Word [[gnu::vector_size(64)]] = unsigned long long;
  static constexpr std::uint64_t kLow52 = (std::uint64_t{1} << 52) - 1;

  template <int kShift>
  [[gnu::noinline]] static void add_half(Word& sum, const Word& a, const Word& b) {
    for (std::size_t lane = 0; lane < 8; ++lane) {
      const edwards::Wide product = edwards::Wide{a[lane] & kLow52} * (b[lane] & kLow52);
      sum[lane] += static_cast<std::uint64_t>(product >> kShift) & kLow52;
    }
  }
  static void add_low(Word& sum, const Word& a, const Word& b) { add_half<0>(sum, a, b); }
  static void add_high(Word& sum, const Word& a, const Word& b) { add_half<52>(sum, a, b); }
};

using StandInField = edwards::Field51x8<PlainLane>;

}  // namespace

const Curve& test::stand_in_curve() {
  static const edwards::EdwardsCurve<StandInField> curve{"stand_in"};
  return curve;
}

const subgroup::Bulk& test::stand_in_bulk() {
  static const edwards::EdwardsBulk<StandInField> bulk;
  return bulk;
}

edwards::Arithmetic edwards::stand_in_arithmetic() {
  return ArithmeticOf<StandInField>::named("stand_in");
}

}  // namespace qeep
