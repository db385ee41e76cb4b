// Usage: timing [PAIRS]
//
// Looks for a dependence of time on the secret key, in the real instructions of each back end that
// this processor has. Valgrind cannot do so for AVX-512.
//
// A pair is two batches of proofs in random order: one with the key 1 in every lane, and one with
// random keys. If time does not depend on the key, each is the slower in half of all pairs, however
// busy the machine is. That is a sign test. A leak is planted in a copy of the back end, and both
// are timed until the planted one is plain, in PAIRS pairs at least. The real one must show none.
#include <chrono>
#include <cmath>
#include <random>

#include "back_ends.h"
#include "vrfd/edwards/field51.h"

namespace qeep {
namespace {

// In standard deviations. Chance passes 6 twice in a billion runs.
constexpr double kPlain = 15;
constexpr double kSuspect = 6;
constexpr long kMostPairs = 100'000;

using Secrets = std::array<std::array<std::uint8_t, 64>, Vrf::kMostLanes>;

// What square-and-multiply gives away: one more field product for each set bit, in half of one key.
void leak(ByteView secret) {
  edwards::Field51 value = edwards::Field51::unpack(edwards::kBaseX);
  for (const std::uint8_t byte : secret.first(16)) {
    for (int i = std::popcount(byte); i > 0; --i) value = value.squared();
  }
  asm volatile("" : : "r"(value.limb[0]));
}

class SignTest {
 public:
  SignTest(const Curve& curve, bool leaks) : curve_{curve}, leaks_{leaks} {}

  void add_pair(std::mt19937_64& engine) {
    const std::size_t fixed = engine() % 2;
    std::array<Secrets, 2> secrets{};
    for (std::size_t lane = 0; lane < Vrf::kMostLanes; ++lane) {
      secrets[fixed][lane][0] = 1;
      for (std::uint8_t& byte : secrets[1 - fixed][lane]) {
        byte = static_cast<std::uint8_t>(engine());
      }
      secrets[1 - fixed][lane][31] %= 16;  // Below the group's order.
    }
    const std::array times{time_of(secrets[0]), time_of(secrets[1])};
    if (times[0] == times[1]) return;
    ++pairs_;
    lead_ += times[fixed] < times[1 - fixed] ? 1 : -1;
  }

  double deviations() const { return std::abs(lead_) / std::sqrt(std::max(pairs_, 1.0)); }

 private:
  std::chrono::nanoseconds time_of(const Secrets& secrets) const {
    std::array<Transcript, Vrf::kMostLanes> all;
    for (std::size_t lane = 0; lane < all.size(); ++lane) all[lane].secret = secrets[lane];
    const Batch batch = Batch{all}.first(curve_.lanes());
    const auto start = std::chrono::steady_clock::now();
    curve_.commit(Suite::kEll2, batch);
    for (const Transcript& t : batch) curve_.respond(t);
    if (leaks_) leak(batch[0].secret);
    return std::chrono::steady_clock::now() - start;
  }

  const Curve& curve_;
  bool leaks_;
  double pairs_ = 0;
  double lead_ = 0;  // Pairs in which the fixed key was faster, less those in which it was slower.
};

bool only_the_planted_leak_shows(const Curve& curve, long fewest_pairs) {
  std::mt19937_64 engine{std::random_device{}()};
  SignTest real{curve, false};
  SignTest planted{curve, true};
  long pairs = 0;
  for (; pairs < fewest_pairs || (planted.deviations() < kPlain && pairs < kMostPairs); ++pairs) {
    real.add_pair(engine);
    planted.add_pair(engine);
  }
  fmt::print("{}: in {} pairs, {:.1f} standard deviations; with the planted leak, {:.1f}\n",
             curve.name(), pairs, real.deviations(), planted.deviations());
  return real.deviations() < kSuspect && planted.deviations() >= kSuspect;
}

}  // namespace
}  // namespace qeep

int main(int argc, char** argv) {
  const long pairs = argc > 1 ? std::stol(argv[1]) : 1000;
  bool passed = true;
  for (const qeep::test::BackEnd& each : qeep::test::back_ends()) {
    if (!each.can_run || each.name == "stand_in") continue;
    passed &= qeep::only_the_planted_leak_shows(each.curve(), pairs);
  }
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
