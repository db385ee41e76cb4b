#include "vrfd/hash.h"

#include "tests/support/support.h"

namespace qeep {
namespace {

Digest sodium_sha512(ByteView message) {
  std::array<std::uint8_t, crypto_hash_sha512_BYTES> digest{};
  crypto_hash_sha512(digest.data(), message.data(), message.size());
  return Digest{digest};
}

// Each message is `step` bytes longer than the one before, so lanes straddle every block's end.
void expect_digests(const Sha512Lanes* lanes, std::size_t count, std::size_t size,
                    std::size_t step) {
  std::vector<Bytes> rests;
  while (rests.size() < count) {
    rests.push_back(test::simulated(size + step * rests.size(), rests.size()));
  }
  const auto add_rest = [&](Hash& hash, std::size_t i) {
    hash.add(ByteView{rests[i]}.first(size / 3)).add(ByteView{rests[i]}.subspan(size / 3));
  };
  const auto alone = Hash{Hash::Kind::kSha512}.finish_each(count, add_rest, lanes);
  const auto later =
      Hash::after_zero_block(Hash::Kind::kSha512).finish_each(count, add_rest, lanes);
  for (std::size_t i = 0; i < count; ++i) {
    ASSERT_EQ(alone[i], sodium_sha512(rests[i])) << rests[i].size();
    rests[i].insert(rests[i].begin(), Sha512Lanes::kBlockSize, 0);
    ASSERT_EQ(later[i], sodium_sha512(rests[i])) << rests[i].size();
  }
}

TEST(Hash, GivesTheSameInLanesAtEveryLength) {
  std::vector<const Sha512Lanes*> all = hardware_sha512_lanes();
  all.insert(all.end(), {nullptr, &plain_sha512_lanes()});
  for (const Sha512Lanes* lanes : all) {
    for (std::size_t size = 0; size < 400; ++size) {
      expect_digests(lanes, Hash::kMostAtOnce, size, 0);
      expect_digests(lanes, size % Hash::kMostAtOnce + 1, size, 1);
    }
  }
}

}  // namespace
}  // namespace qeep
