// One source's samples on their way into the pool: through the health gate, then the escrow, then
// the inlet. It knows where each unused sample is, and decides nothing about the source's state.
#pragma once

#include "feed/escrow.h"
#include "feed/status.h"
#include "health/gate.h"
#include "pool/pool.h"

namespace qeep {

// An alarm, with its place in the description.
struct Fault {
  Alarm alarm;
  std::string file;               // Empty unless all of the evidence lies in this one file.
  std::string in_file;            // The description, without the file's path.
  std::size_t samples_after = 0;  // Of the delivery, past the window that the monitor refused.
};

class Intake {
 public:
  Intake(const SourceConfig& config, Pool& pool, Pool::Inlet& inlet, HealthRecord& record);

  HealthGate& gate() { return gate_; }
  const HealthGate& gate() const { return gate_; }
  Escrow& escrow() { return escrow_; }
  const Escrow& escrow() const { return escrow_; }

  enum class Use : std::uint8_t { kKeep, kTestOnly };
  // Both take samples as far as the escrow. `delivery.first` is their index, in a file or since the
  // source was started.
  std::optional<Fault> test(Delivery delivery, Use use, Moment now);
  std::optional<Fault> flush(Moment now);
  // Moves to the pool all that the escrow allows.
  void release(Instant now);

  // The newest samples that are all unused.
  std::size_t unused() const;
  // Drops all that is unused. Returns unused().
  std::size_t withdraw();
  // Drops what is unused of the newest file.
  void withdraw_file();
  // At a clean stop.
  void save_count();

  const std::vector<MonitorFinding>& findings() const { return findings_; }
  // Why the monitor holds the credit down, if it does.
  std::string limit_note() const;

 private:
  std::optional<Fault> take(GateVerdict verdict, Use use, Moment now);
  void note(const Finding& finding, const std::string& place, Moment now);
  std::string with_file(std::string_view text) const;

  Pool& pool_;
  Pool::Inlet& inlet_;
  HealthRecord& record_;
  HealthGate gate_;
  Escrow escrow_;

  // Of the newest delivery.
  std::string file_;
  std::uint64_t first_ = 0;
  std::uint64_t count_ = 0;
  std::uint64_t fed_before_ = 0;
  // Since the last flush, or the start of the file.
  std::uint64_t fed_before_file_ = 0;
  std::size_t passed_in_file_ = 0;
  bool file_has_ended_ = false;

  std::vector<MonitorFinding> findings_;
  std::string limit_reason_;  // Empty while the monitor sets no limit.
  std::optional<std::uint64_t> largest_count_step_;
  std::uint64_t released_ = 0;
};

}  // namespace qeep
