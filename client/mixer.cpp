#include "client/mixer.h"

namespace qeep::client {
namespace {

bool run_self_test() noexcept { return CtrDrbg::self_test().ok(); }

// Run as the code loads. It also chooses the AES version, which a fork could catch halfway and a
// sandbox could forbid.
const bool generator_is_sound = run_self_test();

}  // namespace

Status key_generator(CtrDrbg& drbg, ByteView seed) {
  if (!generator_is_sound) {
    return unavailable("the CTR_DRBG self-test failed; reinstall qeep, or set QEEP_DISABLE=aes");
  }
  if (drbg.seed_with_kernel(seed)) return Ok{};
  return unavailable("getrandom: {}; allow this system call in the program's sandbox",
                     errno_text());
}

// XOR with independent bytes loses no entropy (SP 800-90C's XOR construction).
Result<StreamStatus> fill_with_full_entropy(MutableBytes out, ByteStream& daemon) {
  // The seed comes first, since the draw may use up a required source. But only the draw waits for
  // one that is starting, so a refused seed is asked for again.
  Secret<Aes::kKeySize> seed;
  const bool seeded = QEEP_TRY(daemon.fetch_mixed(seed.expose())) == StreamStatus::kOk;
  StreamStatus status = QEEP_TRY(daemon.fetch(out, Grade::kFullEntropy));
  if (status == StreamStatus::kOk && !seeded) status = QEEP_TRY(daemon.fetch_mixed(seed.expose()));
  if (status != StreamStatus::kOk) return status;
  CtrDrbg drbg;
  QEEP_TRY(key_generator(drbg, seed.expose()));
  drbg.xor_into(out);
  return StreamStatus::kOk;
}

}  // namespace qeep::client
