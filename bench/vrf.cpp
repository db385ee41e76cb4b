// The cost of one VRF operation in units of X, for each back end and suite. Every request has its
// own key and input.
#include "vrfd/vrf.h"

#include "keys/key_type.h"
#include "yardstick_x.h"

namespace qeep::bench {
namespace {

// A round lasts at least as long as one of X. A shorter one would mostly show the 50 µs that
// 512-bit units take to wake.
constexpr std::size_t kRequests = 64;

enum class Operation : std::uint8_t { kOutput, kProve, kVerify };

void measure(benchmark::State& state, const Vrf& vrf, Suite suite, Operation operation,
             std::size_t together) {
  std::vector<Bytes> inputs;
  std::vector<VrfKey> keys;
  for (std::size_t i = 0; i < kRequests; ++i) {
    inputs.emplace_back(kVrfSeedSize, static_cast<std::uint8_t>(i + 1));
    keys.push_back(*vrf.make_key(suite, inputs.back()));
  }
  std::vector<ProveRequest> requests(kRequests);
  for (std::size_t i = 0; i < kRequests; ++i) requests[i] = {&keys[i], inputs[i]};
  const std::vector<Proven> proofs = vrf.prove_all(requests);
  std::vector<VerifyRequest> claims(kRequests);
  for (std::size_t i = 0; i < kRequests; ++i) {
    claims[i] = {suite, keys[i].public_key(), inputs[i], proofs[i].proof};
  }

  const auto work = [&] {
    for (std::size_t i = 0; i < kRequests; i += together) {
      const auto some = std::span{requests}.subspan(i, together);
      if (operation == Operation::kOutput) {
        QEEP_CHECK(vrf.evaluate_all(some)[0] == proofs[i].output);
      } else if (operation == Operation::kProve) {
        QEEP_CHECK(vrf.prove_all(some)[0] == proofs[i]);
      } else {
        QEEP_CHECK(vrf.verify_all(std::span{claims}.subspan(i, together))[0] == proofs[i].output);
      }
    }
  };
  report_in_x(state, [&] { return seconds_of(work) / kRequests; });
}

void register_suite(const Vrf& vrf, Suite suite, std::size_t together) {
  for (const auto& [operation, verb] :
       {std::pair{Operation::kOutput, "output"}, std::pair{Operation::kProve, "prove"},
        std::pair{Operation::kVerify, "verify"}}) {
    const std::string name = fmt::format("{}/{}/{}/{}", key_type_of(suite).name, vrf.name(),
                                         together == 1 ? "alone" : "lanes", verb);
    benchmark::RegisterBenchmark(name.c_str(), measure, vrf, suite, operation, together)
        ->UseManualTime()
        ->Iterations(100)
        ->Unit(benchmark::kMicrosecond);
  }
}

}  // namespace
}  // namespace qeep::bench

int main(int argc, char** argv) {
  using qeep::Vrf;
  for (const qeep::KeyType& type : qeep::key_types()) {
    if (!type.suite) continue;
    qeep::bench::register_suite(Vrf::best(), *type.suite, 1);
    if (Vrf::best().lanes() > 1 && !type.name.starts_with("p256")) {
      qeep::bench::register_suite(Vrf::best(), *type.suite, Vrf::best().lanes());
    }
  }
  for (const Vrf& slower : Vrf::available()) {
    if (slower.name() == Vrf::best().name() || slower.name() == "mulx") continue;
    qeep::bench::register_suite(slower, qeep::Suite::kEll2, slower.lanes());
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  return 0;
}
