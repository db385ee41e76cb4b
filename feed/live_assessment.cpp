#include "feed/live_assessment.h"

#include <cmath>

#include "base/fingerprint.h"
#include "base/log.h"
#include "base/text.h"
#include "health/monitor.h"

namespace qeep {
namespace {

// The estimators' confidence bounds widen as samples get fewer. Under this many, a sound claim
// could be cut or quarantined for the shortness of the block alone.
constexpr std::size_t kLeastToJudge = 100'000;
// An automatic claim merely comes out lower.
constexpr std::size_t kLeastToClaim = 10'000;

std::string_view capture_of(std::string_view place) { return place.substr(0, place.rfind('@')); }

}  // namespace

LiveAssessment::LiveAssessment(const SourceConfig& config, HealthRecord& record, Start start)
    : name_{config.name},
      bits_{config.encoding.bits},
      configured_claim_{config.claim},
      interval_seconds_{config.assess_every},
      record_{record},
      start_{std::move(start)} {}

const AssessmentEntry* LiveAssessment::latest() const {
  const auto& assessments = record_.history()->assessments;
  return assessments.empty() ? nullptr : &assessments.back();
}

Entropy LiveAssessment::claim() const {
  return configured_claim_.value_or(latest() ? latest()->automatic_claim : Entropy{});
}

Entropy LiveAssessment::credit() const {
  if (latest() == nullptr) return claim();
  return std::min(claim(), Entropy::rounded_down(latest()->h_assessed));
}

bool LiveAssessment::failing() const {
  if (latest() == nullptr) return false;
  if (lacks_claim()) return suggested_claim(latest()->h_assessed).is_zero();
  return credit().is_zero() ||
         (!latest()->acknowledged && latest()->h_assessed < kLeastPartOfClaim * claim().bits());
}

std::string LiveAssessment::failure_reason() const {
  const double assessed = latest()->h_assessed;
  if (suggested_claim(assessed).is_zero()) {
    return "its assessment found no entropy to speak of; repair or replace it";
  }
  return fmt::format(
      "assessed at {} bits a sample, under 70% of its claim of {}; set entropy = {}, or repair it "
      "and run qeep source reset",
      format_entropy(assessed), claim().bits(), suggested_claim(assessed).bits());
}

std::size_t LiveAssessment::least_samples() const {
  return configured_claim_ || !pressing() ? kLeastToJudge : kLeastToClaim;
}

// A clock that has stepped back does not put the next assessment off.
bool LiveAssessment::is_due(Moment now) const {
  return latest() == nullptr || std::abs(now.unix_seconds - latest()->time) >= interval_seconds_;
}

void LiveAssessment::collect(ByteView samples, Moment now) {
  if (running() || (!pressing() && (interval_seconds_ == 0 || !is_due(now)))) return;
  if (collected_.empty()) collecting_since_ = now.steady;
  collected_.append(
      samples.first(std::min(samples.size(), kStandardBlockSamples - collected_.size())));
}

// An automatic claim has to be set even if these samples were assessed under a fixed one.
bool LiveAssessment::is_settled(std::string_view place) const {
  return latest() != nullptr && latest()->place == place && (!lacks_claim() || failing());
}

bool LiveAssessment::consider_collected(Flow flow, Moment now) {
  const bool waited = now.steady - collecting_since_ >= std::chrono::seconds{interval_seconds_};
  const bool enough =
      collected_.size() >= least_samples() && (flow == Flow::kDry || (waited && !pressing()));
  if (running() || (collected_.size() < kStandardBlockSamples && !enough)) return false;
  const auto samples = std::make_shared<SecretBytes>(std::move(collected_));
  if (std::string place = "drawn:" + fingerprint(*samples, 16); !is_settled(place)) {
    start(std::move(place),
          [samples](const std::stop_token&) -> Result<SecretBytes> { return std::move(*samples); });
  }
  return true;
}

bool LiveAssessment::can_use(const std::optional<Preview>& preview) const {
  return preview && preview->most_samples >= least_samples() && preview->place != unreadable_;
}

void LiveAssessment::consider_preview(const std::optional<Preview>& preview, Moment now) {
  if (running() || !can_use(preview) || is_settled(preview->place)) return;
  const bool due = is_due(now) || capture_of(preview->place) != capture_of(latest()->place);
  if (pressing() || (due && interval_seconds_ > 0)) start(preview->place, preview->read);
}

void LiveAssessment::start(std::string place, Preview::Reader read) {
  running_ = std::move(place);
  start_([read = std::move(read), bits = bits_,
          least = least_samples()](const std::stop_token& stop) -> Result<BlockFigures> {
    const SecretBytes samples = QEEP_TRY(read(stop));
    if (samples.size() < least) {
      return unavailable("it has {} samples of the {} that it takes", format_count(samples.size()),
                         format_count(least));
    }
    return assess_block(samples, bits, {.stop = stop});
  });
}

void LiveAssessment::finish(const Result<BlockFigures>& figures, Moment now) {
  std::string place = std::exchange(running_, {}).value();
  if (!figures) {
    log(Severity::kInfo, "source '{}' was not assessed: {}", name_, figures.error().message);
    unreadable_ = std::move(place);
    return;
  }
  const double assessed = figures->assessment.h_assessed;
  Entropy automatic;
  if (!configured_claim_) automatic = lacks_claim() ? suggested_claim(assessed) : claim();
  record_.add_assessment(
      {now.unix_seconds, std::move(place), figures->assessment.samples, assessed, automatic},
      encode_figures(*figures));
  log(Severity::kInfo, "source '{}' assessed at {} bits a sample, and is credited {}", name_,
      format_entropy(assessed), failing() ? 0 : credit().bits());
  if (failing()) record_.add_alarm({now.unix_seconds, "assessment", failure_reason()});
}

void LiveAssessment::acknowledge() {
  if (failing()) record_.acknowledge_latest();
}

}  // namespace qeep
