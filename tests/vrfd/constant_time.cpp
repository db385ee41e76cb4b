// Usage: valgrind constant_time BACKEND none|branch|index
//        constant_time BACKEND probe           (succeeds if the processor can run BACKEND)
//
// Marks seeds and fresh nonce bytes undefined, so that Valgrind reports any branch or address that
// depends on them. With "none" there must be no report. The other two plant a leak of the nonce
// behind the back end, which must be reported. Valgrind runs ADX but hides it from CPUID, so the
// back end is named, not detected.
#include <valgrind/memcheck.h>

#include "back_ends.h"

namespace qeep {
namespace {

constexpr int kSkipped = 77;

class LeakyCurve final : public Curve {
 public:
  LeakyCurve(const Curve& real, bool by_branch) : real_{&real}, by_branch_{by_branch} {}

  std::string_view name() const override { return real_->name(); }
  std::size_t lanes() const override { return real_->lanes(); }
  Result<EncodedPoint> expand(ByteView seed, Secret<64>& secret) const override {
    return real_->expand(seed, secret);
  }
  void evaluate(Suite suite, Batch batch) const override { real_->evaluate(suite, batch); }
  Response respond(const Transcript& t) const override { return real_->respond(t); }
  void recommit_vartime(Suite suite, Batch batch) const override {
    real_->recommit_vartime(suite, batch);
  }

  // U has come through all of the arithmetic, so a report also shows that the marks survive it.
  void commit(Suite suite, Batch batch) const override {
    real_->commit(suite, batch);
    static std::array<volatile std::uint8_t, 256> table;
    const std::uint8_t byte = *batch.back().u.data();
    if (!by_branch_) {
      table[0] = table[byte];
    } else if (byte % 2 == 0) {
      table[0] = 1;
    }
  }

 private:
  const Curve* real_;
  bool by_branch_;
};

void use_secrets(const Curve& curve, Suite suite) {
  const Vrf vrf{curve, curve};
  std::vector<VrfKey> keys;
  for (std::size_t lane = 0; lane < curve.lanes(); ++lane) {
    Bytes seed(kVrfSeedSize, static_cast<std::uint8_t>(lane));
    VALGRIND_MAKE_MEM_UNDEFINED(seed.data(), seed.size());
    keys.push_back(*vrf.make_key(suite, seed));
    VALGRIND_MAKE_MEM_DEFINED(keys.back().public_key().data(), keys.back().public_key().size());
  }
  Bytes fresh(kPoolNonceSize);
  VALGRIND_MAKE_MEM_UNDEFINED(fresh.data(), fresh.size());
  for (const ByteView nonce : {ByteView{}, ByteView{fresh}}) {
    std::vector<ProveRequest> requests(keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) requests[i] = {&keys[i], bytes_of("in"), nonce};
    vrf.prove_all(requests);
    vrf.evaluate_all(requests);
  }
}

// What the beacon does with a share or a nonce.
void use_secret_scalars(const subgroup::Arithmetic& arithmetic, const subgroup::Bulk& bulk) {
  Bytes wide(64, 7);
  VALGRIND_MAKE_MEM_UNDEFINED(wide.data(), wide.size());
  const subgroup::Scalar secret = subgroup::Scalar::reduce(wide);
  const subgroup::Scalar other =
      secret * secret - subgroup::Scalar::of_signed(wide[0] - 128) + secret;
  const subgroup::Point point = arithmetic.base_times(secret);
  const auto multiples = arithmetic.times(arithmetic.base(), std::array{secret, other});
  subgroup::encode(
      std::array{arithmetic.add(point, multiples[0]), arithmetic.subtract(point, multiples[1])});
  bulk.times_each(bulk.base_times(std::array{secret, other}), std::array{other, secret});
  bulk.times(arithmetic.base(), std::array{secret, other});
  Bytes digests(8 * Sha512Lanes::kDigestSize);
  plain_sha512_lanes().hash_pieces(wide, 8, digests);
}

int check(std::string_view backend, std::string_view leak) {
  const std::vector<test::BackEnd> all = test::back_ends();
  const auto named = std::ranges::find(all, backend, &test::BackEnd::name);
  if (named == all.end()) return kSkipped;
  if (leak == "probe") return named->can_run ? EXIT_SUCCESS : kSkipped;
  const Curve* curve = &named->curve();
  QEEP_CHECK(RUNNING_ON_VALGRIND);
  if (leak != "none") {
    use_secrets(LeakyCurve{*curve, leak == "branch"}, Suite::kEll2);
    return VALGRIND_COUNT_ERRORS > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
  }
  for (const Suite suite : {Suite::kEll2, Suite::kTai, Suite::kCardano, Suite::kAlgorand}) {
    use_secrets(*curve, suite);
  }
  use_secret_scalars(subgroup::portable_arithmetic(), named->bulk());
#if defined(__x86_64__)
  if (backend == "mulx") use_secret_scalars(subgroup::mulx_arithmetic(), named->bulk());
#endif
  return VALGRIND_COUNT_ERRORS == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace qeep

int main(int argc, char** argv) { return argc == 3 ? qeep::check(argv[1], argv[2]) : EXIT_FAILURE; }
