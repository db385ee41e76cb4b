#include "vrfd/hash.h"

#include "base/secret.h"

namespace qeep {

Hash::Hash(Kind kind) : waiting_size_{0}, kind_{kind} {
  if (kind == Kind::kSha256) {
    SHA256_Init(&sha256_);
  } else {
    SHA512_Init(&sha512_);
  }
}

Hash Hash::after_zero_block(Kind kind) {
  constexpr std::array<std::uint8_t, Sha512Lanes::kBlockSize> kZeros{};
  Hash hash{kind};
  hash.add(ByteView{kZeros}.first(kind == Kind::kSha256 ? 64 : 128));
  if (kind == Kind::kSha512) hash.read_waiting();
  return hash;
}

void Hash::read_waiting() {
  SHA512_Update(&sha512_, waiting_.data(), std::exchange(waiting_size_, 0));
}

Hash& Hash::add(ByteView bytes) {
  if (kind_ == Kind::kSha256) {
    SHA256_Update(&sha256_, bytes.data(), bytes.size());
  } else if (bytes.size() <= waiting_.size() - waiting_size_) {
    std::ranges::copy(bytes, waiting_.begin() + waiting_size_);
    waiting_size_ += bytes.size();
  } else {
    read_waiting();
    SHA512_Update(&sha512_, bytes.data(), bytes.size());
  }
  return *this;
}

Digest Hash::finish() {
  std::array<std::uint8_t, SHA512_DIGEST_LENGTH> bytes;
  const bool is_short = kind_ == Kind::kSha256;
  if (is_short) {
    SHA256_Final(bytes.data(), &sha256_);
  } else {
    read_waiting();
    SHA512_Final(bytes.data(), &sha512_);
  }
  wipe(this, sizeof *this);
  return Digest{ByteView{bytes}.first(is_short ? SHA256_DIGEST_LENGTH : bytes.size())};
}

// False, and nothing is done, unless all have read whole blocks and have as many blocks to go.
bool Hash::finish_in_lanes(std::span<Hash> hashes, const Sha512Lanes& lanes, Digest* digests) {
  constexpr std::size_t kTail = Sha512Lanes::kTailSize;
  Secret<kMostAtOnce * kTail> tails;
  Sha512Lanes::State state;
  std::size_t blocks = 0;
  for (std::size_t lane = 0; lane < hashes.size(); ++lane) {
    const Hash& hash = hashes[lane];
    if (hash.kind_ != Kind::kSha512 || hash.sha512_.num != 0) return false;
    const auto tail = tails.expose().subspan(lane * kTail).first<kTail>();
    const std::size_t size = hash.waiting_size_;
    std::copy_n(hash.waiting_.begin(), size, tail.begin());
    const std::size_t needed = Sha512Lanes::pad(tail, size, hash.sha512_.Nl / 8 + size);
    if (std::exchange(blocks, needed) != needed && lane != 0) return false;
    for (std::size_t i = 0; i < state.hash.size(); ++i) state.hash[i][lane] = hash.sha512_.h[i];
  }
  lanes.compress(state, tails.expose().data(), kTail, blocks);
  const auto digest = tails.expose().first<Sha512Lanes::kDigestSize>();
  for (std::size_t lane = 0; lane < hashes.size(); ++lane) {
    state.write_digest(lane, digest);
    digests[lane] = Digest{digest};
  }
  wipe(hashes.data(), hashes.size_bytes());
  return true;
}

Hash::Digests Hash::finish_all(std::span<Hash> hashes, const Sha512Lanes* lanes) {
  constexpr std::size_t kFewestForLanes = 3;
  const std::size_t step = lanes ? lanes->lanes : 1;
  Digests digests;
  for (std::size_t first = 0; first < hashes.size(); first += step) {
    const auto some = hashes.subspan(first, std::min(step, hashes.size() - first));
    if (some.size() >= kFewestForLanes && finish_in_lanes(some, *lanes, &digests[first])) continue;
    std::ranges::transform(some, &digests[first], &Hash::finish);
  }
  return digests;
}

std::array<Expanded, Hash::kMostAtOnce> expand_messages(Hash::Kind kind, std::string_view domain,
                                                        std::span<const SaltedInput> messages) {
  static const std::array padded{Hash::after_zero_block(Hash::Kind::kSha256),
                                 Hash::after_zero_block(Hash::Kind::kSha512)};
  const auto close = [domain](Hash& hash, std::size_t index) {
    hash.add_byte(static_cast<std::uint8_t>(index)).add(bytes_of(domain));
    hash.add_byte(static_cast<std::uint8_t>(domain.size()));
  };
  const Hash& start = padded[static_cast<std::size_t>(kind)];
  const Hash::Digests first = start.finish_each(messages.size(), [&](Hash& hash, std::size_t i) {
    hash.add(messages[i].salt).add(messages[i].input).add_byte(0).add_byte(sizeof(Expanded));
    close(hash, 0);
  });

  const std::size_t size = first[0].size();
  std::array<Expanded, Hash::kMostAtOnce> out{};
  for (std::size_t done = 0; done < sizeof(Expanded); done += size) {
    const auto blocks = Hash{kind}.finish_each(messages.size(), [&](Hash& hash, std::size_t i) {
      std::array<std::uint8_t, SHA512_DIGEST_LENGTH> mixed{};
      std::ranges::copy(first[i], mixed.begin());
      for (std::size_t at = 0; at < done; ++at) mixed[at] ^= out[i][at];  // The block before.
      close(hash.add(ByteView{mixed}.first(size)), done / size + 1);
    });
    for (std::size_t i = 0; i < messages.size(); ++i) {
      std::copy_n(blocks[i].begin(), std::min(size, sizeof(Expanded) - done), &out[i][done]);
    }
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
