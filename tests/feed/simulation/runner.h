// Stands in for a source's thread. It steps a real feed only when that thread would, so a lost
// wake-up shows.
#pragma once

#include "device.h"
#include "referee.h"

namespace qeep {

struct FeedAccess {
  static auto history(const Feed& feed) { return feed.record_.history(); }
  static HealthGate& gate(Feed& feed) { return feed.gate_; }
};

}  // namespace qeep

namespace qeep::simulation {

class Runner {
 public:
  using SourceMaker = std::function<std::unique_ptr<Source>(Referee&)>;

  // The pool is told `settings`, which a planted bug makes differ from `config`.
  Runner(World& world, const SourceConfig& config, InletSettings settings, Pool& pool,
         Database& database, const SourceMaker& make_source)
      : world_{world},
        config_{config},
        pool_{pool},
        inlet_{pool.add_inlet(waking(std::move(settings)))},
        referee_{world, config, *HealthRecord{database, config}.history()},
        feed_{config,
              {[this, make_source] { return make_source(referee_); },
               [this](const AssessmentJob&) { assessing_ = true; }},
              pool,
              inlet_,
              database} {}

  const SourceConfig& config() const { return config_; }
  const FeedStatus& status() const { return feed_.status(); }
  Pool::Inlet& inlet() { return inlet_; }
  InletCounts counts() const { return pool_.counts(inlet_); }
  bool unwell() const { return referee_.unwell(); }
  bool assessing() const { return assessing_; }
  Instant next_timer() const { return next_.at.value_or(Instant::max()); }

  bool is_due(const Device& device) const {
    return woken_ || next_timer() <= world_.now().steady ||
           (next_.fd == Device::kFd && device.readable());
  }

  void step() {
    woken_ = false;
    referee_.before_step(status(), counts());
    next_ = feed_.step(world_.now());
    referee_.after_step(status(), counts());
  }

  // As on the real thread, a step must follow each of these three.
  void test() {
    referee_.on_test();
    feed_.test([](TestVerdict, const FeedStatus&) {}, world_.now());
  }
  void reset() {
    feed_.reset([](TestVerdict, const FeedStatus&) {}, world_.now());
  }
  // The estimators would take seconds, so their result is made up.
  void finish_assessment(double bits) {
    assessing_ = false;
    const Entropy credit = status().credit;
    const auto history = FeedAccess::history(feed_);
    feed_.on_assessed(BlockFigures{{.samples = 100'000, .bits = 8, .h_assessed = bits}},
                      world_.now());
    if (FeedAccess::history(feed_) == history) return;  // Its file has been set aside meanwhile.
    referee_.on_assessed(bits);
    world_.require(bits >= credit.bits() || counts().stock == 0,
                   "promise 4: stock outlived the credit that it was counted at");
    world_.require(bits >= 0.7 * Referee::kClaim || status().credit.is_zero(),
                   "promise 4: a source that failed its assessment is still credited");
  }

  void blind_the_monitor() { FeedAccess::gate(feed_).set_credit(1_millibits); }
  void stop() { feed_.stop(); }

 private:
  InletSettings waking(InletSettings settings) {
    settings.wake = [this] { woken_ = true; };
    return settings;
  }

  World& world_;
  const SourceConfig& config_;
  Pool& pool_;
  bool woken_ = true;
  bool assessing_ = false;
  NextStep next_;
  Pool::Inlet& inlet_;
  Referee referee_;
  Feed feed_;
};

}  // namespace qeep::simulation
