// Usage: limb_bounds FIELD OPERATION [SCALE]
//
// Runs one operation of a field's own code on symbolic limbs, at the largest magnitudes that
// vrfd/edwards/field.h allows, and prints the claims for z3: that no word overflows or goes below
// zero, that no multiplier ignores a bit, and that the result has its stated magnitude. SCALE
// multiplies the magnitudes that go in, so that a claim must fail.
#include "symbolic.h"
#include "vrfd/edwards/field25x4.h"
#include "vrfd/edwards/field51.h"
#include "vrfd/edwards/field51x8.h"

namespace qeep::symbolic {
namespace {

constexpr Wide two_to(int power) { return Wide{1} << power; }

struct SymbolicLane {
  using Word = Number<64>;

  static Word times(const Word& a, const Word& b) {
    return Word{Number<32>{a}} * Word{Number<32>{b}};
  }
  static void settle(Word& /*word*/) {}

  static Number<104> product(const Word& a, const Word& b) {
    return Number<104>{Number<52>{a}} * Number<52>{b};
  }
  static void add_low(Word& sum, const Word& a, const Word& b) {
    sum += Word{product(a, b) & ((std::uint64_t{1} << 52) - 1)};
  }
  static void add_high(Word& sum, const Word& a, const Word& b) {
    sum += Word{product(a, b) >> 52};
  }
};

// Each has a field, the bits of its limb i, and that limb's bound at magnitude 1.
struct Portable {
  using Field = edwards::Field51Of<Number<64>, Number<128>>;
  static int width(std::size_t /*i*/) { return 51; }
  static Wide bound(std::size_t /*i*/) { return two_to(51) + two_to(26); }
};

struct Avx2 {
  using Field = edwards::Field25x4Of<SymbolicLane>;
  static int width(std::size_t i) { return i % 2 == 0 ? 26 : 25; }
  static Wide bound(std::size_t i) { return two_to(width(i)) * 101 / 100; }
};

struct Ifma {
  using Field = edwards::Field51x8<SymbolicLane>;
  static int width(std::size_t /*i*/) { return 51; }
  static Wide bound(std::size_t /*i*/) { return two_to(59); }
};

template <typename Limbs>
class Claims {
 public:
  explicit Claims(int scale) : scale_{scale} {}

  bool print(std::string_view operation) const {
    if (operation == "multiply") {
      claim_magnitude(any(8) * any(3), 1);
    } else if (operation == "square") {
      claim_magnitude(any(3).squared(), 1);
    } else if (operation == "add") {
      for (int m = 1; m <= 7; ++m) claim_magnitude(any(m) + any(1), m + 1);
    } else if (operation == "subtract") {
      for (int m = 1; m <= 6; ++m) claim_magnitude(any(m) - any(1), m + 2);
    } else if (operation == "narrow") {
      claim_narrow_enough(any(8).narrowed());
    } else if (operation == "pack") {
      claim_packable(any(8).exact(), 2 * top() - 1);
      claim_packable(any(1).exact(), last_of_magnitude_one());
      claim_unpacked();
    } else {
      return false;
    }
    return true;
  }

 private:
  using Field = typename Limbs::Field;
  static constexpr std::size_t kLast = std::tuple_size_v<decltype(Field::limb)> - 1;

  // The last limb's value at 2^255, and its largest below 2^255 + 2^230.
  static Wide top() { return two_to(Limbs::width(kLast)); }
  static Wide last_of_magnitude_one() { return top() + (top() >> 25) - 1; }

  Field any(int magnitude) const {
    Field value;
    for (std::size_t i = 0; i <= kLast; ++i) {
      value.limb[i] = Number<64>{Number<128>{any_up_to(Limbs::bound(i) * magnitude * scale_ - 1)}};
    }
    return value;
  }

  static void claim_magnitude(const Field& value, int magnitude) {
    for (std::size_t i = 0; i <= kLast; ++i) {
      claim_up_to(value.limb[i].term(), Limbs::bound(i) * magnitude - 1);
    }
  }

  // A narrowed value is only ever a factor. So a field whose products take 8 on both sides may
  // leave it as it is.
  void claim_narrow_enough(const Field& value) const {
    claim_magnitude(any(8) * value, 1);
    claim_magnitude(value.squared(), 1);
  }

  static void claim_packable(const Field& value, Wide last) {
    for (std::size_t i = 0; i <= kLast; ++i) {
      claim_up_to(value.limb[i].term(), i == kLast ? last : two_to(Limbs::width(i)) - 1);
    }
  }

  // Unpacking gives each limb its own bits, and the last one the rest.
  static void claim_unpacked() {
    claim_up_to(any_up_to(last_of_magnitude_one()), Limbs::bound(kLast) - 1);
    claim_up_to(any_up_to(2 * top() - 1), 2 * Limbs::bound(kLast) - 1);
  }

  int scale_;
};

bool print_claims(std::string_view field, std::string_view operation, int scale) {
  if (field == "portable") return Claims<Portable>{scale}.print(operation);
  if (field == "avx2") return Claims<Avx2>{scale}.print(operation);
  return field == "ifma" && Claims<Ifma>{scale}.print(operation);
}

}  // namespace
}  // namespace qeep::symbolic

int main(int argc, char** argv) {
  if (argc < 3) return EXIT_FAILURE;
  const int scale = argc > 3 ? std::stoi(argv[3]) : 1;
  return qeep::symbolic::print_claims(argv[1], argv[2], scale) ? EXIT_SUCCESS : EXIT_FAILURE;
}
