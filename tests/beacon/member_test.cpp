#include "beacon/member.h"

#include <nlohmann/json.hpp>

#include "beacon/documents.h"
#include "fixtures.h"
#include "tests/support/support.h"

namespace qeep::beacon {
namespace {

using test::error_of;
using test::must;
using testing::HasSubstr;

// Members with their disks, and a broker that keeps their posts in one order.
class Ceremonial : public testing::Test {
 protected:
  struct Machine {
    std::unique_ptr<Member> member;
    Bytes disk;
    std::size_t read = 0;
    bool online = true;
  };

  Ceremonial() {
    for (std::size_t i = 0; i < machines.size(); ++i) boot(i);
  }

  void boot(std::size_t i) {
    Machine& machine = machines[i];
    const auto save = [this, &machine](ByteView content) -> Status {
      const bool crash = crash_every != 0 && ++saves % crash_every == 0;
      if (!crash || saves / crash_every % 2 == 0) {
        machine.disk.assign(content.begin(), content.end());
      }
      return crash ? unavailable("crashed") : Status{Ok{}};
    };
    const auto stored = machine.disk.empty() ? std::nullopt : std::optional<ByteView>{machine.disk};
    machine.member = must(Member::open("test", stored, random, save));
    machine.read = 0;
  }

  Member& member(std::size_t i) { return *machines[i].member; }
  const Ceremony& open_at(std::size_t i) {
    return member(i).ceremony_of(member(i).state().open.at(0));
  }
  void post(const Bytes& message) {
    if (std::ranges::count(stream, message) == 0) stream.push_back(message);
  }

  bool turn(std::size_t i) {
    Machine& machine = machines[i];
    const std::size_t posted = stream.size();
    for (const Bytes& message : member(i).posts()) post(message);
    const bool behind = machine.read < stream.size();
    while (machine.read < stream.size()) member(i).receive(stream[machine.read++]);
    const Result<bool> busy = member(i).step();
    if (!busy) boot(i);
    return !busy || *busy || behind || posted != stream.size();
  }

  void settle() {
    for (bool busy = true; std::exchange(busy, false);) {
      for (std::size_t i = 0; i < machines.size(); ++i) busy |= machines[i].online && turn(i);
    }
  }

  void propose(std::size_t by, const std::vector<std::size_t>& listed, std::int64_t threshold) {
    Terms terms{.threshold = threshold};
    for (const std::size_t i : listed) terms.members.push_back(member(i).key().identity());
    must(member(by).propose(terms, 1'000'000));
    settle();
  }

  void approve(const std::vector<std::size_t>& operators) {
    for (const std::size_t i : operators) {
      const Bytes32 id = short_id(open_at(i).configuration().value());
      while (!member(i).approve(id)) {
        boot(i);
        while (turn(i)) {
        }
      }
    }
  }

  // The public key, having checked that these members' shares of one group give it.
  PointBytes key_of(const std::vector<std::size_t>& holders) {
    const Group& group = member(holders[0]).current()->certified().value();
    std::vector<Index> places;
    for (const std::size_t i : holders) {
      EXPECT_EQ(member(i).current()->certified()->id, group.id);
      EXPECT_TRUE(member(i).state().open.empty() && member(i).state().cheats.size() == cheats);
      places.push_back(member(i).share().value().member);
    }
    Scalar secret;
    for (std::size_t k = 0; k < holders.size(); ++k) {
      secret += lagrange_weights(places)[k] * member(holders[k]).share()->secret;
    }
    EXPECT_EQ(encode(curve().base_times(secret)), group.public_key);
    return group.public_key;
  }

  PointBytes make_first_group() {
    propose(0, five, 3);
    approve(five);
    settle();
    return key_of(five);
  }

  std::size_t dealings_posted() const {
    return std::ranges::count_if(stream, [](const Bytes& message) {
      return std::holds_alternative<Dealing>(parse_message(message)->body);
    });
  }

  const std::vector<std::size_t> five{0, 1, 2, 3, 4};
  Random random = seeded_random(1);
  std::array<Machine, 8> machines;
  std::vector<Bytes> stream;
  std::size_t crash_every = 0;
  std::size_t saves = 0;
  std::size_t cheats = 0;
};

TEST_F(Ceremonial, NobodyDealsBeforeApprovingOrHasAGroupBeforeTheCertificate) {
  machines[4].online = false;
  propose(0, five, 3);
  EXPECT_EQ(open_at(0).awaited(), std::vector{member(4).key().identity()});
  machines[4].online = true;
  settle();
  EXPECT_EQ(dealings_posted(), 0U);
  EXPECT_TRUE(member(5).state().open.empty());
  EXPECT_THAT(error_of(member(0).approve(open_at(0).sid())), HasSubstr("no ceremony"));

  approve({0, 1, 2});
  settle();
  EXPECT_EQ(open_at(0).step(), CeremonyStep::kSignatures);
  EXPECT_EQ(open_at(0).still_needed(), 1U);
  EXPECT_EQ(member(0).current(), nullptr);
  EXPECT_THAT(error_of(member(0).reject(open_at(0).sid(), Member::ShareLoss::kRefused)),
              HasSubstr("lose its share"));

  approve({3});
  settle();
  EXPECT_EQ(member(4).current(), nullptr);
  EXPECT_THAT(error_of(member(4).reject(open_at(4).sid(), Member::ShareLoss::kRefused)),
              HasSubstr("lose its share"));
  approve({4});
  settle();
  EXPECT_EQ(key_of({0, 1, 2}), key_of({2, 3, 4}));
}

TEST_F(Ceremonial, AMemberWhoIsShownAnotherOrderAdoptsTheCertifiedGroup) {
  propose(0, five, 3);
  approve(five);
  for (const std::size_t i : five) ASSERT_TRUE(must(member(i).step()));
  for (const std::size_t i : five) post(member(i).state().open[0].dealing);
  for (const Bytes& message : std::vector(stream.rbegin(), stream.rend())) {
    member(4).receive(message);
    member(4).receive(message);
  }
  while (must(member(4).step())) {
  }
  const Bytes signed_instead = member(4).state().open[0].endorsed;
  settle();
  key_of(five);
  EXPECT_EQ(signed_instead.size(), 64U);
  EXPECT_FALSE(std::ranges::equal(signed_instead, member(4).current()->certified()->id));
}

TEST_F(Ceremonial, ACheatingDealerIsNamedAndLeftOut) {
  propose(0, five, 3);
  const Configuration& configuration = open_at(0).configuration().value();
  Dealing dealing = deal(configuration, 2, Scalar{1}, random);
  std::swap(dealing.c[0], dealing.c[1]);
  post(encode_message(member(1).key().sign(configuration.id, dealing)));
  post(encode_message(member(6).key().sign(configuration.id, dealing)));  // A stranger's.
  approve({0, 2, 3, 4});
  settle();
  cheats = 1;
  key_of({0, 2, 3, 4});
  EXPECT_EQ(member(3).state().cheats[0].identity, member(1).key().identity());
  EXPECT_THAT(member(3).state().cheats[0].deed, HasSubstr("its dealing is false"));
}

TEST_F(Ceremonial, ResharingKeepsTheKeyAndErasesTheOldShares) {
  const PointBytes key = make_first_group();
  const Scalar old_share = member(0).share()->secret;
  stream.clear();  // The members restore the record, for those who are new.
  for (Machine& machine : machines) machine.read = 0;
  propose(1, {7, 6, 5, 4, 3, 2, 1}, 4);

  const Configuration& configuration = open_at(1).configuration().value();
  post(encode_message(
      member(2).key().sign(configuration.id, deal(configuration, 3, Scalar{5}, random))));
  approve({0, 1, 3, 4, 5, 6, 7});
  settle();
  cheats = 1;
  EXPECT_EQ(key_of({1, 5, 6, 7}), key);
  EXPECT_THAT(member(7).state().cheats[0].deed, HasSubstr("old share"));
  EXPECT_FALSE(member(0).share());
  EXPECT_TRUE(std::ranges::search(machines[0].disk, old_share.bytes()).empty());

  Document record = Document::parse(json::encode(protocol::BeaconRecord{member(7).state().record}));
  Ceremonies audit;
  const RecordVerdict verdict = must(check_record_document(record, audit, random));
  EXPECT_TRUE(verdict.valid && verdict.certified.size() == 2) << verdict.reason;
  for (const std::size_t missing : {0, 3, 7, 9}) {
    Document partial = record;
    partial["messages"].erase(missing);
    Ceremonies again;
    EXPECT_FALSE(must(check_record_document(partial, again, random)).valid) << missing;
  }
}

// By turns a crash comes before the write has landed, and after.
TEST_F(Ceremonial, CrashesAtWritesLoseNothingAndNeverSignTwice) {
  crash_every = 2;
  const PointBytes key = make_first_group();
  saves = 0;
  propose(0, {0, 1, 2, 5}, 3);
  approve({0, 1, 2, 3, 4, 5});
  settle();
  EXPECT_EQ(key_of({1, 2, 5}), key);
  EXPECT_LE(dealings_posted(), 10U);
}

TEST_F(Ceremonial, AHolderIgnoresANewKeyAndARejectedProposalStaysGone) {
  make_first_group();
  propose(5, {5, 0, 6}, 2);
  EXPECT_TRUE(member(0).state().open.empty());
  must(member(6).reject(open_at(6).sid(), Member::ShareLoss::kRefused));
  boot(6);
  settle();
  EXPECT_TRUE(member(6).state().open.empty());
}

TEST_F(Ceremonial, JunkProposalsNeitherCrowdOutAResharingNorSpoilTheState) {
  const PointBytes key = make_first_group();
  Proposal junk = member(0).current()->proposal();
  junk.previous_ceremony = member(0).state().ceremony;
  junk.previous_group.assign(64, 0);
  const auto offer = [&](std::size_t by) {
    junk.proposer = member(by).key().identity();
    random(junk.fresh);
    stream.push_back(encode_message(member(by).key().sign(sid_of(junk), junk)));
  };
  offer(7);
  for (int i = 0; i < 20; ++i) offer(4);
  for (std::size_t i = 0; i < Ceremonies::kMostResharings + 5; ++i) {
    std::ranges::copy(sid_of(junk), junk.previous_ceremony.begin());
    offer(3);
  }
  machines[3].online = machines[4].online = false;
  settle();
  boot(0);
  EXPECT_EQ(member(0).state().open.size(), Member::kMostOpenOfOne);
  EXPECT_LT(machines[0].disk.size(), 100 * kKiB);

  stream.clear();
  for (Machine& machine : machines) machine.read = 0;
  propose(1, {0, 1, 2}, 2);
  const auto& real = member(1).ceremony_of(member(1).state().open.back()).configuration();
  for (const std::size_t i : {0, 1, 2}) must(member(i).approve(short_id(real.value())));
  settle();
  EXPECT_EQ(key_of({0, 2}), key);
}

TEST_F(Ceremonial, BadTermsAndDamagedStateAreRefused) {
  const Identity own = member(0).key().identity();
  const Identity other = member(1).key().identity();
  for (const auto& [terms, words] : std::vector<std::pair<Terms, const char*>>{
           {{{own}}, "2 to 255"},
           {{{own, own}}, "are the same"},
           {{{own, Identity{2}}}, "member 2 is not an identity"},
           {{{own, other}, 1}, "threshold"},
           {{{own, other}, 3}, "threshold"},
           {{{own, other}, 2, 249}, "period"},
           {{{own, other}, 2, 250, 0}, "genesis"},
           {{{member(2).key().identity(), other}}, "not in the list"}}) {
    EXPECT_THAT(error_of(member(0).propose(terms, 100'000'000)), HasSubstr(words));
  }
  for (std::size_t i = 0; i < machines[0].disk.size(); ++i) {
    Bytes damaged = machines[0].disk;
    damaged[i] ^= 1;
    EXPECT_THAT(error_of(decode_state(damaged)), HasSubstr("damaged"));
  }
}

}  // namespace
}  // namespace qeep::beacon
