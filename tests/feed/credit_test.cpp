// Real file, folder and device sources, through a real feed: how much is credited, and when.
#include "feed/feed.h"
#include "feed/state_schema.h"
#include "sources/devices/device_source.h"
#include "sources/files/file_source.h"
#include "tests/support/faults.h"

namespace qeep {
namespace {

using namespace std::chrono_literals;

// A device that has `bytes` to give, and then falls silent.
class Recording final : public DevicePort {
 public:
  explicit Recording(ByteView& bytes) : bytes_{bytes} {}

  const std::string& path() const override { return path_; }
  Result<std::unique_ptr<StreamReader>> open() override { return std::make_unique<Reader>(bytes_); }
  bool was_replaced() const override { return false; }

 private:
  struct Reader final : StreamReader {
    explicit Reader(ByteView& bytes) : rest{bytes} {}
    Status read(std::size_t wanted, SecretBytes& into) override {
      into.append(rest.first(std::min({wanted, rest.size(), 5001UL})));
      rest = rest.subspan(into.size());
      return Ok{};
    }
    Backlog backlog() override { return {}; }
    int ready_fd() const override { return -1; }
    std::string_view name() const override { return "simulated"; }
    ByteView& rest;
  };

  ByteView& bytes_;
  std::string path_ = "device";
};

enum class Carrier : std::uint8_t { kFile, kFolder, kDevice };

class Rig {
 public:
  Rig(Carrier carrier, SourceConfig config, const std::vector<Bytes>& parts)
      : carrier_{carrier}, config_{std::move(config)} {
    test::must(database_.run("PRAGMA synchronous = OFF"));
    std::filesystem::create_directory(scratch_ / "folder");
    for (std::size_t i = 0; i < parts.size(); ++i) {
      stream_.insert(stream_.end(), parts[i].begin(), parts[i].end());
      test::write_bytes(scratch_ / fmt::format("folder/{:02}", i), parts[i]);
    }
    test::write_bytes(scratch_ / "file", stream_);
    unread_ = stream_;
    restart();
  }

  // As after a crash.
  void restart() {
    feed_.reset();
    job_.reset();
    pool_.emplace();
    inlet_ = &pool_->add_inlet({"lab", config_.first_claim()});
    pool_->set_waiting(2500UL * config_.encoding.bits, now_.steady);
    feed_.emplace(config_,
                  Feed::Hooks{[this] { return make_source(); },
                              [this](AssessmentJob job) { job_ = std::move(job); }},
                  *pool_, *inlet_, database_);
  }

  // Draws all that comes, until nothing has been read for a while.
  void run() {
    for (int idle = 0; idle < 12; ++idle) {
      const std::uint64_t read = status().samples_read;
      const NextStep next = feed_->step(now_);
      Bytes drawn(pool_->stock());
      served_ += pool_->take(drawn, now_.steady) ? drawn.size() : 0;
      if (next.at) now_.steady = std::max(now_.steady, *next.at);
      if (status().samples_read > read) idle = 0;
    }
  }

  bool is_assessing() const { return job_.has_value(); }
  void finish_assessment(double bits) {
    job_.reset();
    feed_->on_assessed(BlockFigures{{.samples = 1'000'000, .bits = 8, .h_assessed = bits}}, now_);
  }

  const FeedStatus& status() const { return feed_->status(); }
  double credited() const { return static_cast<double>(pool_->counts(*inlet_).bits_credited); }
  std::size_t served() const { return served_; }

 private:
  std::unique_ptr<Source> make_source() {
    if (carrier_ == Carrier::kDevice) {
      return std::make_unique<DeviceSource>(std::make_unique<Recording>(unread_), config_.encoding);
    }
    return std::make_unique<FileSource>(
        FileSet::on_disk(scratch_ / (carrier_ == Carrier::kFile ? "file" : "folder")),
        SourceContext{config_.encoding, database_});
  }

  Carrier carrier_;
  SourceConfig config_;
  test::Scratch scratch_;
  Database database_{scratch_.path(), state_schema()};
  Bytes stream_;
  ByteView unread_;
  Moment now_{Instant{} + 1000h, 0};
  std::optional<Pool> pool_;
  Pool::Inlet* inlet_ = nullptr;
  std::optional<AssessmentJob> job_;
  std::optional<Feed> feed_;
  std::size_t served_ = 0;
};

SourceConfig claiming(double bits, SampleEncoding encoding = {.format_given = true}) {
  return {.name = "lab",
          .encoding = std::move(encoding),
          .claim = Entropy::rounded_down(bits),
          .assess_every = 0,
          .assess_within = std::nullopt};
}

struct Credit : testing::TestWithParam<std::tuple<Carrier, int>> {
  static constexpr std::size_t kGood = 100'000;
  static constexpr std::size_t kBad = 700'000;

  Carrier carrier = std::get<0>(GetParam());
  int bits = std::get<1>(GetParam());
  double claim = 0.95 * bits;
};
INSTANTIATE_TEST_SUITE_P(EveryWay, Credit,
                         testing::Combine(testing::Values(Carrier::kFile, Carrier::kFolder,
                                                          Carrier::kDevice),
                                          testing::Values(1, 4, 8)));

TEST_P(Credit, RunsAtMost65536SamplesPastAFault) {
  for (const test::Faulty& faulty : test::Faults{bits, kBad, 3}.one_of_each()) {
    Rig rig{carrier,
            claiming(claim, {.format_given = true, .bits = bits}),
            {test::simulated(kGood, 1, bits), faulty.samples}};
    rig.run();
    const auto read = static_cast<double>(rig.status().samples_read - kGood);
    const double allowed = 65'536 * (claim - faulty.entropy);
    EXPECT_LE(rig.credited(), kGood * claim + read * faulty.entropy + allowed) << faulty.name;
    EXPECT_GE(rig.credited(), kGood * claim / 4) << faulty.name;
    EXPECT_GE(rig.status().history->alarms_raised, 1) << faulty.name;
  }
}

// Little-endian words whose high byte hardly moves.
Bytes converter_words(std::size_t count, std::uint64_t seed) {
  Bytes bytes = test::simulated(2 * count, seed);
  for (std::size_t i = 1; i < bytes.size(); i += 2) bytes[i] = bytes[i] < 2 ? 0x7f : 0x80;
  return bytes;
}

TEST_P(Credit, EndsWhereFramingSlips) {
  const SampleEncoding words{Format::kRaw, true, bits, 16, ByteOrder::kLittle, 0};
  Bytes slipped = converter_words(kBad, 2);
  slipped.erase(slipped.begin());
  slipped.push_back(0x80);
  Rig rig{carrier, claiming(claim, words), {converter_words(kGood, 1), slipped}};
  rig.run();
  EXPECT_EQ(rig.status().history->alarms_raised, 1);
  if (carrier == Carrier::kDevice) {
    EXPECT_GE(rig.credited(), (kGood + kBad - 30'000) * claim) << "it is framed again";
  } else {
    EXPECT_LE(rig.credited(), kGood * claim);
  }
}

TEST(CreditInAFolder, GoodFilesLoseNothingToBadOnesBetweenThem) {
  std::vector<Bytes> files(6);
  for (std::size_t i = 0; i < files.size(); ++i) {
    files[i] = test::simulated(200'000, i, i % 2 == 0 ? 8 : 1);
  }
  Rig rig{Carrier::kFolder, claiming(7), files};
  rig.run();
  EXPECT_LE(rig.served(), 600'000 * 7 / 9);
  EXPECT_GE(rig.served(), (600'000 - 3 * 8192) * 7.0 / 9 * 0.98);
  EXPECT_EQ(rig.status().history->alarms_raised, 3);
}

struct Volume : testing::TestWithParam<Carrier> {
  static Rig rig_within(std::uint64_t samples, std::size_t length) {
    SourceConfig config = claiming(4);
    config.assess_within = samples;
    return {GetParam(), config, {test::simulated(length / 2, 1), test::simulated(length / 2, 2)}};
  }
};
INSTANTIATE_TEST_SUITE_P(Carriers, Volume,
                         testing::Values(Carrier::kFile, Carrier::kFolder, Carrier::kDevice));

TEST_P(Volume, AtAMillionEachBlockIsCreditedWithItsOwnAssessment) {
  Rig rig = rig_within(1'000'000, 3'400'000);
  double expected = 0;
  for (const double bits : {7.0, 3.0, 3.5}) {
    rig.run();
    ASSERT_TRUE(rig.is_assessing());
    EXPECT_EQ(rig.credited(), expected);
    rig.finish_assessment(bits);
    expected += 1'000'000 * std::min(bits, 4.0);
  }
  rig.run();
  ASSERT_TRUE(rig.is_assessing()) << "the tail is long enough to judge";
  rig.finish_assessment(1);
  rig.run();
  EXPECT_EQ(rig.credited(), expected);
  EXPECT_NEAR(static_cast<double>(rig.served()), expected / 9, expected / 9 / 100);
  EXPECT_EQ(rig.status().state, SourceState::kQuarantined);
}

TEST_P(Volume, CreditWaitsForASlowAssessment) {
  Rig rig = rig_within(3'000'000, 9'000'000);
  for (const double samples : {2e6, 4e6, 6e6}) {
    rig.run();
    EXPECT_EQ(rig.credited(), 4 * samples);
    ASSERT_TRUE(rig.is_assessing());
    rig.finish_assessment(7);
  }
}

TEST_P(Volume, ARestartPutsNoAssessmentOff) {
  Rig rig = rig_within(3'000'000, 9'000'000);
  rig.run();
  ASSERT_EQ(rig.credited(), 8e6);
  rig.restart();
  rig.run();
  EXPECT_EQ(rig.credited(), 0);
  ASSERT_TRUE(rig.is_assessing());
  rig.finish_assessment(7);
  rig.run();
  EXPECT_EQ(rig.credited(), 4 * 3e6);
}

}  // namespace
}  // namespace qeep
