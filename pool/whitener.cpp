#include "pool/whitener.h"

#include <openssl/sha.h>

#include <array>

namespace qeep {

void Whitener::set_entropy(Entropy entropy) {
  QEEP_CHECK(!entropy.is_zero());
  samples_per_block_ = entropy.samples_for(kEntropyPerBlock);
}

void Whitener::hash(ByteView input, std::span<std::uint8_t, kBlock> digest) noexcept {
  SHA512_CTX state;
  SHA512_Init(&state);
  SHA512_Update(&state, input.data(), input.size());
  SHA512_Final(digest.data(), &state);
  wipe(&state, sizeof state);
}

void Whitener::condition(ByteView samples, SecretBytes& out) {
  if (!remainder_.empty()) {
    // After a rise in credit the remainder can be more than a block's worth.
    const std::size_t missing = samples_per_block_ - std::min(samples_per_block_, remainder());
    const std::size_t taken = std::min(missing, samples.size());
    remainder_.append(samples.first(taken));
    samples = samples.subspan(taken);
    if (taken < missing) return;
    hash(remainder_, out.extend(kBlock).first<kBlock>());
    remainder_.clear();
  }
  MutableBytes blocks = out.extend(samples.size() / samples_per_block_ * kBlock);
  for (; !blocks.empty(); blocks = blocks.subspan(kBlock)) {
    hash(samples.first(samples_per_block_), blocks.first<kBlock>());
    samples = samples.subspan(samples_per_block_);
  }
  remainder_.append(samples);
}

// FIPS 180-4's one-block example.
Status Whitener::self_test() {
  std::array<std::uint8_t, kBlock> digest{};
  hash(bytes_of("abc"), digest);
  constexpr std::string_view kExpected =
      "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a"
      "2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f";
  if (to_hex(digest) == kExpected) return Ok{};
  return unavailable("the SHA-512 self-test gave a wrong answer; reinstall OpenSSL");
}

}  // namespace qeep
