// Decides when one source is assessed, and what the result means for its credit. A file is read
// ahead without being spent; short files and other sources are assessed on samples that were drawn
// anyway.
#pragma once

#include <functional>

#include "feed/escrow.h"
#include "feed/health_record.h"
#include "feed/source_config.h"
#include "health/block_figures.h"
#include "sources/source.h"

namespace qeep {

// Seconds of work, for another thread.
struct AssessmentJob {
  std::function<Result<BlockFigures>(const std::stop_token&)> run;
  bool holds_up_credit = false;  // Or will, if it is slow.
};

class LiveAssessment {
 public:
  // Runs a job somewhere, and later hands its result to finish().
  using Start = std::function<void(AssessmentJob)>;

  LiveAssessment(const SourceConfig& config, HealthRecord& record, Start start);

  // Both are for one sample, and zero until an automatic claim has been set.
  Entropy claim() const;
  Entropy credit() const;
  // While either holds, none of the source's samples may be used.
  bool lacks_claim() const { return claim().is_zero(); }
  bool failing() const;
  std::string failure_reason() const;
  bool running() const { return running_.has_value(); }

  // False where the samples should be collected instead.
  bool can_use(const std::optional<Preview>& preview) const;
  // This and the next start an assessment if one is due.
  void consider_preview(const std::optional<Preview>& preview, Moment now);
  // True once the collection is used up.
  bool consider_collected(Flow flow, Moment now);
  void collect(ByteView samples, Moment now);
  void drop_collected() { collected_ = SecretBytes{}; }
  // Starts one on a block from the escrow, whatever the time. None may be running.
  void assess_for_escrow(SecretBytes block);
  // The file has been set aside, so its result says nothing of the others.
  void disregard(const std::string& file);

  struct Subject {
    std::string place;
    std::string file;  // Of a preview.
    bool is_for_escrow = false;
    bool counts = true;
  };
  Subject finish(const Result<BlockFigures>& figures, Moment now);
  // The operator's reset: the latest result still limits the credit, but quarantines no longer.
  void acknowledge();

 private:
  const AssessmentEntry* latest() const;
  bool pressing() const { return lacks_claim() || failing(); }
  bool is_due(Moment now) const;
  bool is_settled(std::string_view place) const;
  std::size_t least_samples() const;
  void start(Subject subject, Preview::Reader read);

  std::string name_;
  int bits_;
  std::optional<Entropy> configured_claim_;
  std::int64_t interval_seconds_;
  HealthRecord& record_;
  Start start_;

  std::string latest_preview_;  // The place of the latest assessment, the escrow's aside.
  std::optional<Subject> running_;
  std::string unreadable_;  // The last place that gave no assessment.
  SecretBytes collected_;
  Instant collecting_since_;
};

}  // namespace qeep
