#pragma once

#include <openssl/evp.h>

#include "base/bytes.h"
#include "base/handle.h"
#include "base/result.h"

namespace qeep {

// SP 800-90A's CTR_DRBG with AES-256 and the derivation function. One thread uses it.
class Drbg {
 public:
  // Seeded by the kernel. A failure here or later aborts: there is no weaker fallback.
  Drbg();

  // Mixes in `seed`, which may be empty or known to others, and fresh bytes from the kernel.
  void reseed(ByteView seed) noexcept;
  // The state moves on before this returns, so it cannot give these bytes again.
  void generate(MutableBytes out) noexcept;

  // A known-answer test of the same code, with fixed bytes in the kernel's place.
  static Status self_test();

 private:
  using Context = Handle<EVP_RAND_CTX, EVP_RAND_CTX_free>;

  static Context make_context(const char* algorithm, EVP_RAND_CTX* parent);
  Drbg(EVP_RAND_CTX* parent, ByteView personalization);

  Context context_;
};

}  // namespace qeep
