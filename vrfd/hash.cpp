#include "vrfd/hash.h"

namespace qeep {
namespace {

Hash after_zero_block(Hash::Kind kind) {
  constexpr std::array<std::uint8_t, 128> kZeros{};
  return Hash{kind}.add(ByteView{kZeros}.first(kind == Hash::Kind::kSha256 ? 64 : 128));
}

}  // namespace

Hash::Hash(Kind kind) : kind_{kind} {
  if (kind == Kind::kSha256) {
    crypto_hash_sha256_init(&sha256_);
  } else {
    crypto_hash_sha512_init(&sha512_);
  }
}

Hash& Hash::add(ByteView bytes) {
  if (kind_ == Kind::kSha256) {
    crypto_hash_sha256_update(&sha256_, bytes.data(), bytes.size());
  } else {
    crypto_hash_sha512_update(&sha512_, bytes.data(), bytes.size());
  }
  return *this;
}

Digest Hash::finish() {
  std::array<std::uint8_t, crypto_hash_sha512_BYTES> bytes;
  if (kind_ == Kind::kSha256) {
    crypto_hash_sha256_final(&sha256_, bytes.data());
    return Digest{ByteView{bytes}.first(crypto_hash_sha256_BYTES)};
  }
  crypto_hash_sha512_final(&sha512_, bytes.data());
  return Digest{bytes};
}

std::array<std::uint8_t, 48> expand_message(Hash::Kind kind, std::string_view domain, ByteView salt,
                                            ByteView input) {
  static const std::array padded{after_zero_block(Hash::Kind::kSha256),
                                 after_zero_block(Hash::Kind::kSha512)};
  const auto close = [domain](Hash& hash, std::uint8_t index) {
    hash.add_byte(index).add(bytes_of(domain));
    return hash.add_byte(static_cast<std::uint8_t>(domain.size())).finish();
  };
  std::array<std::uint8_t, 48> out;
  Hash message = padded[static_cast<std::size_t>(kind)];
  const Digest first = close(message.add(salt).add(input).add_byte(0).add_byte(out.size()), 0);

  std::array<std::uint8_t, 64> mixed{};
  std::ranges::copy(first, mixed.begin());
  for (std::size_t done = 0; done < out.size(); done += first.size()) {
    const Digest block = close(Hash{kind}.add(ByteView{mixed}.first(first.size())),
                               static_cast<std::uint8_t>(done / first.size() + 1));
    std::copy_n(block.begin(), std::min(block.size(), out.size() - done), out.begin() + done);
    std::ranges::transform(first, block, mixed.begin(), std::bit_xor<std::uint8_t>{});
  }
  return out;
}

std::array<std::uint8_t, 32> blake2b(ByteView first, ByteView second) {
  // Until libsodium is initialised, it uses its slowest BLAKE2b.
  static const bool ready = sodium_init() >= 0;
  QEEP_CHECK(ready);
  std::array<std::uint8_t, 32> digest;
  crypto_generichash_state state;
  crypto_generichash_init(&state, nullptr, 0, digest.size());
  crypto_generichash_update(&state, first.data(), first.size());
  crypto_generichash_update(&state, second.data(), second.size());
  crypto_generichash_final(&state, digest.data(), digest.size());
  return digest;
}

}  // namespace qeep
