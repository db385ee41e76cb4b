#include "beacon/chunk_logs.h"
#include "fixtures.h"
#include "tests/support/support.h"

namespace qeep::beacon {
namespace {

using test::error_of;
using testing::HasSubstr;

struct Meddling {
  std::function<void(Dealer&)> with_chunks = [](Dealer&) {};
  std::function<void(Dealing&)> with_shares = [](Dealing&) {};
  std::function<void(Dealing&)> with_sharing = [](Dealing&) {};
  std::function<void(Dealing&)> with_link = [](Dealing&) {};
};

// The dealer changes a value before its challenge is drawn, and answers as well as it can.
Dealing meddled(const Gathering& gathering, const Meddling& meddling) {
  Dealer dealer{gathering.configuration, 1, random_scalar(gathering.random), gathering.random};
  meddling.with_chunks(dealer);
  dealer.encrypt();
  meddling.with_shares(dealer.dealing);
  dealer.commit_to_sharing();
  meddling.with_sharing(dealer.dealing);
  dealer.answer_sharing();
  dealer.prove_range();
  dealer.commit_to_link();
  meddling.with_link(dealer.dealing);
  dealer.answer_link();
  return dealer.dealing;
}

std::string verdict_on(const Meddling& meddling) {
  const Gathering gathering{3, 5};
  return error_of(gathering.check(1, meddled(gathering, meddling)));
}

void shift(PointBytes& wire) { wire = shifted(wire); }

TEST(Dealing, AnHonestOneVerifiesAndHasTheSpecifiedSize) {
  for (const auto& [t, n] : {std::pair{2U, 2U}, {3U, 5U}, {9U, 16U}}) {
    const Gathering gathering{t, n};
    const Dealing dealing = gathering.honest_dealing(n);
    EXPECT_EQ(test::must(gathering.check(n, dealing)).size(), t);
    constexpr std::size_t kCounts = 8 * sizeof(std::uint32_t);
    EXPECT_EQ(to_wire(dealing).size(), 32 * (t + 34 * n + 296) + 1024 + kCounts);
  }
}

TEST(CheatingDealer, FailsV1) {
  EXPECT_THAT(verdict_on({.with_sharing = [](Dealing& d) { shift(d.f[0]); }}),
              HasSubstr("(check V1)"));
}

TEST(CheatingDealer, FailsV2ByCommittingToAnotherPolynomial) {
  EXPECT_THAT(verdict_on({.with_shares = [](Dealing& d) { shift(d.a[2]); }}),
              HasSubstr("(check V2)"));
}

TEST(CheatingDealer, FailsV3ByEncryptingAWrongShare) {
  EXPECT_THAT(verdict_on({.with_chunks = [](Dealer& d) { d.chunks[3][7] ^= 1; }}),
              HasSubstr("(check V3)"));
}

TEST(CheatingDealer, FailsV4ForAnyMember) {
  for (std::size_t i = 1; i <= 5; ++i) {
    EXPECT_THAT(verdict_on({.with_link = [i](Dealing& d) { shift(d.t[i]); }}),
                HasSubstr("(check V4)"));
  }
}

TEST(CheatingDealer, FailsV4WithErrorsThatCancelInAPlainSum) {
  const auto swap = [](Dealing& d) { std::swap(d.t[1], d.t[2]); };
  EXPECT_THAT(verdict_on({.with_link = swap}), HasSubstr("(check V4)"));
}

TEST(CheatingDealer, FailsV5) {
  EXPECT_THAT(verdict_on({.with_link = [](Dealing& d) { shift(d.t[0]); }}),
              HasSubstr("(check V5)"));
}

// The share still adds up, but nobody could find these two chunks.
TEST(CheatingDealer, FailsV6ByHidingHugeChunksBehindAProofOfSmallOnes) {
  const Gathering gathering{3, 5};
  ByChunk<std::int64_t> honest;
  Dealer* cheat = nullptr;
  const auto enlarge = [&](Dealer& dealer) {
    cheat = &dealer;
    honest = dealer.chunks;
    dealer.chunks[1][0] += std::int64_t{256} << 50;
    dealer.chunks[1][1] -= std::int64_t{1} << 50;
  };
  const Dealing dealing = meddled(gathering, {enlarge, [&](Dealing&) { cheat->chunks = honest; }});
  EXPECT_THAT(error_of(gathering.check(1, dealing)), HasSubstr("(check V6)"));
}

TEST(CheatingDealer, IsSurvivedWhenItsOversizedChunksStillVerify) {
  const Gathering gathering{3, 5};
  const auto enlarge = [](Dealer& dealer) {
    for (const auto& [member, j] : {std::pair{0, 0}, {0, 30}, {4, 11}}) {
      dealer.chunks[member][j] += 256 * 300;
      dealer.chunks[member][j + 1] -= 300;
    }
  };
  const Formed formed{
      gathering,
      {meddled(gathering, {enlarge}), gathering.honest_dealing(2), gathering.honest_dealing(3)}};
  for (const Share& share : formed.shares) EXPECT_TRUE(share.fits(formed.group));
}

TEST(CheatingDealer, CannotCopyAnothersDealing) {
  const Gathering gathering{3, 5};
  const Dealing dealing = gathering.honest_dealing(1);
  EXPECT_THAT(error_of(gathering.check(2, dealing)), HasSubstr("(checks V1"));
  EXPECT_THAT(error_of(Gathering(3, 5, 2).check(1, dealing)), HasSubstr("(checks V1"));
}

TEST(CheatingDealer, MustKeepToTheForm) {
  const Gathering gathering{3, 5};
  const std::vector<std::pair<std::function<void(Dealing&)>, const char*>> flaws{
      {[](Dealing& d) { d.a.push_back(d.a[0]); }, "sizes"},
      {[](Dealing& d) { d.c.pop_back(); }, "sizes"},
      {[](Dealing& d) { d.z.clear(); }, "sizes"},
      {[](Dealing& d) { d.z[127] = chunk_bound(5); }, "out of range"},
      {[](Dealing& d) { d.z[0] = UINT64_MAX; }, "out of range"},
      {[](Dealing& d) { d.x = {2}; }, "no point"}};
  const Dealing honest = gathering.honest_dealing(1);
  for (const auto& [spoil, words] : flaws) {
    Dealing dealing = honest;
    spoil(dealing);
    EXPECT_THAT(error_of(gathering.check(1, dealing)), HasSubstr(words));
  }
}

TEST(ChunkLogs, FindEveryByteAndTheEndsOfTheWidestRange) {
  const auto multiple = [](std::int64_t value) {
    return curve().base_times(Scalar::of_signed(value));
  };
  for (std::int64_t value = -1; value <= 256; ++value) {
    EXPECT_EQ(byte_log(encode(multiple(value))), value > 255 ? -1 : value);
  }
  const std::int64_t bound = chunk_bound(kMaxMembers);
  const std::vector<std::int64_t> logs{1 - bound, -1, 0, 256, bound - 1};
  std::vector<Point> multiples(logs.size());
  std::ranges::transform(logs, multiples.begin(), multiple);
  EXPECT_EQ(wide_logs_vartime(multiples, bound), logs);
  EXPECT_FALSE(wide_logs_vartime(std::array{multiple(5000)}, 1000));
}

TEST(Configuration, RefusesAKeyThatIsNotItsOwnersAlone) {
  Gathering gathering{2, 3};
  const Sid sid = sid_of(gathering.proposal);
  const Identity& owner = gathering.proposal.members[2];
  CeremonyKey related = gathering.keys[2];
  related.key = shifted(gathering.keys[0].key);
  for (const CeremonyKey& key :
       {gathering.keys[0], related, make_ceremony_key(sid, owner, Scalar{}, gathering.random),
        make_ceremony_key(sid, owner, gathering.secrets[0], gathering.random),
        make_ceremony_key(Sid{}, owner, gathering.secrets[2], gathering.random)}) {
    gathering.keys[2] = key;
    EXPECT_THAT(error_of(Configuration::make(gathering.proposal, gathering.keys)),
                HasSubstr("member 3"));
  }
}

TEST(Messages, AreReadOnlyWholeAndUnchanged) {
  const Gathering gathering{2, 2};
  const Bytes sent = encode_message(gathering.identities[0].sign(Sid{}, gathering.keys[0]));
  EXPECT_TRUE(is_signed(parse_message(sent).value()));
  for (std::size_t i = 0; i < sent.size(); ++i) {
    EXPECT_FALSE(parse_message(ByteView{sent}.first(i)));
    Bytes changed = sent;
    changed[i] ^= 0x10;
    const std::optional<Message> read = parse_message(changed);
    EXPECT_FALSE(read && is_signed(*read)) << i;
  }
  Bytes longer = sent;
  longer.push_back(0);
  EXPECT_FALSE(parse_message(longer));
  EXPECT_FALSE(from_wire<Scalar>(std::bit_cast<Bytes32>(edwards::kOrder)));
}

}  // namespace
}  // namespace qeep::beacon
