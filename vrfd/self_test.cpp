#include "base/cpu.h"
#include "vrfd/curve.h"
#include "vrfd/vrf.h"

namespace qeep {
namespace {

struct KnownAnswer {
  Suite suite;
  std::string_view seed, input, proof, output;
};

// RFC 9381 appendix B, examples 20, 17, 10 and 13; then example 11 of draft 03, for each chain.
constexpr std::array kKnownAnswers{
    KnownAnswer{Suite::kEll2, "4ccd089b28ff96da9db6c346ec114e0f5b8a319f35aba624da8cf6ed4fb8a6fb",
                "72",
                "47b327393ff2dd81336f8a2ef10339112401253b3c714eeda879f12c509072ef055b48372bb82efbdc"
                "e8e10c8cb9a2f9d60e93908f93df1623ad78a86a028d6bc064dbfc75a6a57379ef855dc6733801",
                "38561d6b77b71d30eb97a062168ae12b667ce5c28caccdf76bc88e093e4635987cd96814ce55b4689b"
                "3dd2947f80e59aac7b7675f8083865b46c89b2ce9cc735"},
    KnownAnswer{Suite::kTai, "4ccd089b28ff96da9db6c346ec114e0f5b8a319f35aba624da8cf6ed4fb8a6fb",
                "72",
                "f3141cd382dc42909d19ec5110469e4feae18300e94f304590abdced48aed5933bf0864a62558b3ed7"
                "f2fea45c92a465301b3bbf5e3e54ddf2d935be3b67926da3ef39226bbc355bdc9850112c8f4b02",
                "eb4440665d3891d668e7e0fcaf587f1b4bd7fbfe99d0eb2211ccec90496310eb5e33821bc613efb94d"
                "b5e5b54c70a848a0bef4553a41befc57663b56373a5031"},
    KnownAnswer{Suite::kP256Tai, "c9afa9d845ba75166b5c215767b1d6934e50c3db36e89b127b8a622b120f6721",
                "73616d706c65",
                "035b5c726e8c0e2c488a107c600578ee75cb702343c153cb1eb8dec77f4b5071b4a53f0a46f018bc2c"
                "56e58d383f2305e0975972c26feea0eb122fe7893c15af376b33edf7de17c6ea056d4d82de6bc02f",
                "a3ad7b0ef73d8fc6655053ea22f9bede8c743f08bbed3d38821f0e16474b505e"},
    KnownAnswer{Suite::kP256Sswu,
                "c9afa9d845ba75166b5c215767b1d6934e50c3db36e89b127b8a622b120f6721", "73616d706c65",
                "0331d984ca8fece9cbb9a144c0d53df3c4c7a33080c1e02ddb1a96a365394c7888782fffde7b842c38"
                "c20c08de6ec6c2e7027a97000f2c9fa4425d5c03e639fb48fde58114d755985498d7eb234cf4aed9",
                "21e66dc9747430f17ed9efeda054cf4a264b097b9e8956a1787526ed00dc664b"},
    KnownAnswer{Suite::kCardano, "4ccd089b28ff96da9db6c346ec114e0f5b8a319f35aba624da8cf6ed4fb8a6fb",
                "72",
                "ae5b66bdf04b4c010bfe32b2fc126ead2107b697634f6f7337b9bff8785ee111200095ece87dde4dbe"
                "87343f6df3b107d91798c8a7eb1245d3bb9c5aafb093358c13e6ae1111a55717e895fd15f99f07",
                "94f4487e1b2fec954309ef1289ecb2e15043a2461ecc7b2ae7d4470607ef82eb1cfa97d84991fe4a7b"
                "fdfd715606bc27e2967a6c557cfb5875879b671740b7d8"},
    KnownAnswer{Suite::kAlgorand,
                "4ccd089b28ff96da9db6c346ec114e0f5b8a319f35aba624da8cf6ed4fb8a6fb", "72",
                "ae5b66bdf04b4c010bfe32b2fc126ead2107b697634f6f7337b9bff8785ee111200095ece87dde4dbe"
                "87343f6df3b107d91798c8a7eb1245d3bb9c5aafb093358c13e6ae1111a55717e895fd15f99f07",
                "94f4487e1b2fec954309ef1289ecb2e15043a2461ecc7b2ae7d4470607ef82eb1cfa97d84991fe4a7b"
                "fdfd715606bc27e2967a6c557cfb5875879b671740b7d8"},
};

bool gives_answer(const Vrf& vrf, const KnownAnswer& known, std::size_t copies) {
  const Bytes input = *from_hex(known.input);
  const Proven expected{ShortBytes<81>{*from_hex(known.proof)}, VrfOutput{*from_hex(known.output)}};
  const VrfKey key = *vrf.make_key(known.suite, *from_hex(known.seed));
  const std::vector requests(copies, ProveRequest{&key, input});
  std::vector claims(copies, VerifyRequest{known.suite, key.public_key(), input, expected.proof});
  std::vector verdicts(copies, std::optional{expected.output});
  claims.push_back({known.suite, key.public_key(), bytes_of("another input"), expected.proof});
  verdicts.emplace_back();
  return vrf.prove_all(requests) == std::vector(copies, expected) &&
         vrf.evaluate_all(requests) == std::vector(copies, expected.output) &&
         vrf.verify_all(claims) == verdicts;
}

}  // namespace

bool is_sound(const Curve& curve) { return gives_answer({curve, curve}, kKnownAnswers[0], 1); }

const FastFields& fast_fields() {
  static const FastFields fields = [] {
    FastFields found;
#if defined(__x86_64__)
    found.mulx = cpu_features().adx && is_sound(mulx_curve());
    found.avx2 = cpu_features().avx2 && is_sound(avx2_curve());
    found.ifma = cpu_features().avx512 && is_sound(ifma_curve());
#endif
    return found;
  }();
  return fields;
}

Status Vrf::self_test() const {
  for (const KnownAnswer& known : kKnownAnswers) {
    // One copy more than the lanes hold goes the way of a lone request.
    if (!gives_answer(*this, known, curve_for(known.suite, lanes()).lanes() + 1)) {
      return unavailable(
          "the {} VRF failed its self-test on the {} back end; this build or processor is faulty",
          name_of(known.suite), name());
    }
  }
  return Ok{};
}

}  // namespace qeep
