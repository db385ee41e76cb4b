#include "pool/whitener.h"
#include "pool/sha512_lanes.h"

#include <openssl/sha.h>

#include <array>

namespace qeep {

void Whitener::set_entropy(Entropy entropy) {
  QEEP_CHECK(!entropy.is_zero());
  samples_per_block_ = entropy.samples_for(kEntropyPerBlock);
  remainder_worth_ = std::min(remainder_worth_, entropy * remainder());
}

void Whitener::drop_remainder() {
  remainder_.clear();
  remainder_worth_ = {};
}

void Whitener::hash(ByteView input, std::span<std::uint8_t, kBlock> digest) noexcept {
  SHA512_CTX state;
  SHA512_Init(&state);
  SHA512_Update(&state, input.data(), input.size());
  SHA512_Final(digest.data(), &state);
  wipe(&state, sizeof state);
}

void Whitener::condition(ByteView samples, Entropy worth, SecretBytes& out) {
  if (!remainder_.empty()) {
    const std::size_t missing = worth.samples_for(kEntropyPerBlock - remainder_worth_);
    const std::size_t taken = std::min(missing, samples.size());
    remainder_.append(samples.first(taken));
    remainder_worth_ += worth * taken;
    samples = samples.subspan(taken);
    if (taken < missing) return;
    hash(remainder_, out.extend(kBlock).first<kBlock>());
    drop_remainder();
  }
  const std::size_t group = worth.samples_for(kEntropyPerBlock);
  MutableBytes blocks = out.extend(samples.size() / group * kBlock);
  const std::size_t done = sha512_in_lanes(samples, group, blocks);
  samples = samples.subspan(done * group);
  for (blocks = blocks.subspan(done * kBlock); !blocks.empty(); blocks = blocks.subspan(kBlock)) {
    hash(samples.first(group), blocks.first<kBlock>());
    samples = samples.subspan(group);
  }
  remainder_.append(samples);
  remainder_worth_ = worth * samples.size();
}

// FIPS 180-4's one-block example, alone and in every lane.
Status Whitener::self_test() {
  std::array<std::uint8_t, kBlock> digest{};
  hash(bytes_of("abc"), digest);
  constexpr std::string_view kExpected =
      "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a"
      "2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f";
  if (to_hex(digest) != kExpected) {
    return unavailable("the SHA-512 self-test gave a wrong answer; reinstall OpenSSL");
  }
  std::array<std::uint8_t, 4 * kBlock> digests{};
  const std::size_t done = sha512_in_lanes(bytes_of("abcabcabcabc"), 3, digests);
  for (std::size_t i = 0; i < done; ++i) {
    if (std::ranges::equal(ByteView{digests}.subspan(i * kBlock, kBlock), digest)) continue;
    return unavailable("the SHA-512 self-test gave a wrong answer in lanes; set QEEP_DISABLE=avx2");
  }
  return Ok{};
}

}  // namespace qeep
