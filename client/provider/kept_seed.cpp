#include "client/provider/kept_seed.h"

#include <unistd.h>

#include "client/library/draw.h"
#include "client/library/failure.h"
#include "client/mixer.h"

namespace qeep::client {

KeptSeed::KeptSeed() {
  if (draw_mixed_keeping_nothing(seed_.expose()) == QEEP_OK) return;
  failure_ =
      fmt::format("{}; then restart this program, because with sandbox = yes it does not reconnect",
                  last_failure());
}

Status KeptSeed::generate(MutableBytes out) {
  if (!failure_.empty()) return unavailable("{}", failure_);
  // These keep draws apart even if the kernel's bytes repeat.
  const std::array<std::uint64_t, 2> nonce{static_cast<std::uint64_t>(getpid()), draws_++};
  Secret<kSize + sizeof nonce> input;
  std::memcpy(input.expose().data(), seed_.expose().data(), kSize);
  std::memcpy(&input.expose()[kSize], nonce.data(), sizeof nonce);
  CtrDrbg drbg;
  QEEP_TRY(key_generator(drbg, input.expose()));
  drbg.generate(out);
  return Ok{};
}

int KeptSeed::draw(MutableBytes out, bool full_entropy) noexcept {
  const int code = guarded([&]() -> int {
    if (full_entropy) {
      return fail(QEEP_ERROR_ENTROPY,
                  "prediction resistance needs a connection to qeepd, which sandbox = yes "
                  "prevents; remove that setting from OpenSSL's configuration");
    }
    const Status made = generate(out);
    return made ? QEEP_OK : fail(made.error());
  });
  if (code != QEEP_OK) wipe(out);
  return code;
}

}  // namespace qeep::client
