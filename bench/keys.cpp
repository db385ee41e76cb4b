// Making a key and using it, for the types that are no VRF. A key is stored as its seed, so signing
// and decapsulating include expanding it. ML-KEM and ML-DSA need OpenSSL 3.5.
#include "keys/key_use.h"
#include "simulated.h"
#include "yardstick_x.h"

namespace qeep::bench {
namespace {

// ML-DSA signs by trial and error, so a round is the mean of many.
constexpr int kCallsInARound = 32;

template <typename Work>
void add(const KeyType& type, std::string_view verb, const Work& work) {
  const auto calls = [work] {
    for (int i = 0; i < kCallsInARound; ++i) QEEP_CHECK(work());
  };
  const auto measure = [calls](benchmark::State& state) {
    report_in_x(state, [&] { return seconds_of(calls) / kCallsInARound; });
  };
  benchmark::RegisterBenchmark(fmt::format("{}/{}", type.name, verb).c_str(), measure)
      ->UseManualTime()
      ->Iterations(10)
      ->Unit(benchmark::kMicrosecond);
}

Status add_type(const KeyType& type) {
  const Bytes seed(type.seed_size, 1);
  const Bytes key = QEEP_TRY(type.public_key(seed));
  add(type, "make", [&type] { return type.public_key(simulated_samples(type.seed_size)).ok(); });
  if (type.use() == KeyUse::kSign) {
    const Bytes input(32, 2);
    const Bytes signature = QEEP_TRY(sign_input(type, seed, input));
    add(type, "secret", [=, &type] { return sign_input(type, seed, input).ok(); });
    add(type, "public", [=, &type] { return *verify_signature(type, key, input, signature); });
  } else {
    const Bytes ciphertext = QEEP_TRY(encapsulate_secret(type, key)).ciphertext;
    add(type, "secret", [=, &type] { return decapsulate_secret(type, seed, ciphertext).ok(); });
    add(type, "public", [=, &type] { return encapsulate_secret(type, key).ok(); });
  }
  return Ok{};
}

}  // namespace
}  // namespace qeep::bench

int main(int argc, char** argv) try {
  QEEP_CHECK(sodium_init() >= 0);
  for (const qeep::KeyType& type : qeep::key_types()) {
    if (type.suite) continue;
    const qeep::Status added = qeep::bench::add_type(type);
    if (!added) fmt::print(stderr, "{}\n", added.error().message);
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  (void)std::fputs(error.what(), stderr);
  return 1;
}
