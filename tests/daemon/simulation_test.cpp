// Drives two real file sources, with their gates, the pool and the ledger, through seeded faults
// on a fake clock, and checks the promises after each step. QEEP_SEEDS=N tries N seeds.
#include <fcntl.h>
#include <sqlite3.h>

#include <list>

#include "base/fd.h"
#include "daemon/feeds/feed.h"
#include "simulated_world.h"
#include "sources/files/file_source.h"

namespace qeep::simulation {
namespace {

enum class Bug : std::uint8_t { kNone, kGivesBackTooMuch, kCountsTooHigh };

class PlantedSource final : public Source {
 public:
  PlantedSource(World& world, Database& database, Bug bug)
      : real_{std::make_unique<SimulatedShelf>(world), {}, database}, bug_{bug} {}

  Pulled pull(Demand demand, Moment now) override { return real_.pull(demand, now); }
  SourceFacts facts() const override { return real_.facts(); }
  bool look_around() override { return real_.look_around(); }
  void give_back(std::size_t count) override {
    real_.give_back(count + (bug_ == Bug::kGivesBackTooMuch ? kGroup : 0));
  }

 private:
  FileSource real_;
  Bug bug_;
};

// SQLite asks this before each commit, and rolls back when it says no.
int commits_until_failure = -1;
int may_not_commit(void* /*unused*/) {
  if (commits_until_failure > 0) --commits_until_failure;
  return commits_until_failure == 0 ? 1 : 0;
}
int watch_commits(sqlite3* database, char** /*error*/, const sqlite3_api_routines* /*api*/) {
  sqlite3_commit_hook(database, may_not_commit, nullptr);
  return SQLITE_OK;
}

// One life of the daemon. Destroying it is a crash.
struct Life {
  Life(World& world, Database& database, Bug bug) {
    for (const char* name : {"a", "b"}) {
      Pool::Inlet& inlet = pool.add_inlet({name, 4000});
      const Feed::Hooks hooks{
          [&, bug] { return std::make_unique<PlantedSource>(world, database, bug); },
          [](const AssessmentJob&) {}};
      feeds.emplace_back(SourceConfig{.name = name, .assess_every = 0}, hooks, pool, inlet,
                         database);
      if (bug == Bug::kCountsTooHigh) pool.set_entropy(inlet, 4100);
    }
  }

  Pool pool;
  std::list<Feed> feeds;
};

class Simulation {
 public:
  Simulation(std::uint64_t seed, Database& database, Bug bug)
      : world_{seed}, database_{database}, bug_{bug} {
    commits_until_failure = -1;
    for (const char* sql : {"DELETE FROM capture", "DELETE FROM alarm", "DELETE FROM failure"}) {
      test::must(database.run(sql));
    }
    life_.emplace(world_, database_, bug_);
  }

  // The first promise that is broken, if any.
  std::string run() {
    for (int step = 0; step < 150 && broken_.empty(); ++step) {
      disturb();
      now_.steady += std::chrono::milliseconds{world_.below(3000)};
      life_->pool.set_waiting(world_.one_in(3) ? world_.below(8000) : 0, now_.steady);
      for (Feed& feed : life_->feeds) {
        if (!world_.one_in(4)) feed.step(now_);
      }
      if (world_.one_in(2)) draw();
    }
    // Only a block that bridges a gap is not 144 samples in a row.
    if (broken_.empty() && bridging_ > 20 + traced_ / 4) return "blocks of too few samples";
    return broken_;
  }
  std::size_t traced() const { return traced_; }

 private:
  void disturb() {
    Feed& feed = world_.one_in(2) ? life_->feeds.front() : life_->feeds.back();
    const auto ignore = [](bool, const FeedStatus&) {};
    switch (world_.below(40)) {
      case 0:  // A clean stop.
        for (Feed& each : life_->feeds) each.stop();
        [[fallthrough]];
      case 1:  // A crash, with or without writes that were lost before it.
        commits_until_failure = -1;
        life_.emplace(world_, database_, bug_);
        break;
      case 2:  // The disk fills up, a few writes from now.
        commits_until_failure = static_cast<int>(1 + world_.below(4));
        break;
      case 3:
        feed.test(ignore, now_);
        break;
      case 4:
        feed.reset(ignore, now_);
        break;
      case 5:
        world_.files.erase("shelf/" + std::to_string(world_.below(5)));
        break;
      case 6:
        world_.unplugged = true;
        break;
      default:
        if (world_.one_in(4)) world_.unplugged = false;
        if (world_.one_in(8)) commits_until_failure = -1;
        if (world_.one_in(6)) world_.write_a_file();
    }
  }

  void draw() {
    const std::size_t stock = life_->pool.stock();
    Bytes bytes(Whitener::kBlock * world_.below(60));
    const bool served = life_->pool.take(bytes, now_.steady).has_value();
    if (life_->pool.stock() != stock - (served ? bytes.size() : 0)) broken_ = "credit went astray";
    for (std::size_t at = 0; served && at < bytes.size(); at += Whitener::kBlock) {
      if (const auto place = Captures::get().find(ByteView{bytes}.subspan(at))) {
        trace(*place);
      } else {
        ++bridging_;
      }
    }
  }

  void trace(Captures::Place place) {
    ++traced_;
    if (place.offset < 1024) broken_ = "a start-up sample was used";
    if (place.capture == 1 && place.offset <= 30'000 && place.offset + kGroup >= 30'012) {
      broken_ = "a stuck stretch was used";
    }
    // The repeat test remembers one source's samples in one life, so only the ledger is on trial.
    if (place.capture == 2 && place.offset + kGroup > 20'000 && place.offset < 28'192) return;
    for (std::size_t i = place.offset; i < place.offset + kGroup; ++i) {
      if (std::exchange(used_.at(place.capture * Captures::kLength + i), 1) != 0) {
        broken_ = "a sample was used twice";
      }
    }
  }

  World world_;
  Database& database_;
  Bug bug_;
  std::optional<Life> life_;
  Moment now_{Instant{} + std::chrono::hours{1000}, 0};
  Bytes used_ = Bytes(Captures::kCount * Captures::kLength);
  std::size_t traced_ = 0;
  std::size_t bridging_ = 0;
  std::string broken_;
};

struct FaultSimulation : testing::Test {
  FaultSimulation() {
    sqlite3_auto_extension(reinterpret_cast<void (*)()>(watch_commits));
    database.emplace(scratch.path());
    sqlite3_reset_auto_extension();
    test::must(database->run("PRAGMA synchronous = OFF"));
    test::must(database->run("PRAGMA journal_mode = MEMORY"));
    test::must(database->run("PRAGMA locking_mode = EXCLUSIVE"));
    dup2(Fd{open("/dev/null", O_WRONLY | O_CLOEXEC)}.get(), STDERR_FILENO);  // The feeds' log.
  }
  ~FaultSimulation() override { dup2(own_stderr.get(), STDERR_FILENO); }

  std::string first_failure(Bug bug, std::uint64_t seeds) {
    for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
      Simulation simulation{seed, *database, bug};
      const std::string broken = simulation.run();
      if (!broken.empty()) return fmt::format("seed {}: {}", seed, broken);
      traced += simulation.traced();
    }
    return "";
  }

  test::Scratch scratch;
  Fd own_stderr{dup(STDERR_FILENO)};
  std::optional<Database> database;
  std::size_t traced = 0;
};

TEST_F(FaultSimulation, ThePromisesHold) {
  const char* asked = secure_getenv("QEEP_SEEDS");
  const std::uint64_t seeds = asked ? std::stoull(asked) : 1000;
  EXPECT_EQ(first_failure(Bug::kNone, seeds), "");
  EXPECT_GT(traced, 100 * seeds) << "too little was served to show anything";
}

TEST_F(FaultSimulation, CatchesPlantedBugs) {
  EXPECT_THAT(first_failure(Bug::kGivesBackTooMuch, 200), testing::HasSubstr("used twice"));
  EXPECT_THAT(first_failure(Bug::kCountsTooHigh, 200), testing::HasSubstr("too few samples"));
}

}  // namespace
}  // namespace qeep::simulation
