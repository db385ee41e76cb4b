// Sources get raw samples, and only when asked: a capture is scarce.
//
// Each runs on a thread of its own, so it may wait for its disk or its server without holding up
// another. A source reports what happened and decides nothing about health. Time is an argument,
// and files and HTTP come through interfaces, so tests can play any fault.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <variant>

#include "base/result.h"
#include "base/secret_bytes.h"
#include "base/time.h"

namespace qeep {

enum class Urgency : std::uint8_t {
  kRoutine,
  kUrgent,  // Somebody is waiting for the start-up test.
};

struct Demand {
  std::size_t samples = 0;  // A hint; a source may deliver fewer or more.
  Urgency urgency = Urgency::kRoutine;
};

struct Delivery {
  SecretBytes samples;
  // A new stream begins here. This many samples are for its start-up test and nothing else.
  std::size_t start_up = 0;
  bool ends_batch = false;  // A file or a reply ends here, so nothing should be held back.
};

struct Stall {
  enum class Kind : std::uint8_t {
    kWaiting,      // For a device.
    kResting,      // Until the budget allows a request.
    kExhausted,    // Until more data appears.
    kUnreachable,  // Worth trying again.
    kRefused,      // Not worth trying again until the operator has acted.
  };

  Kind kind;
  std::string reason;
  std::optional<Duration> retry_after;
};

using Pulled = std::variant<Delivery, Stall>;

// What the status shows of a source. Absent means that it does not apply.
struct SourceFacts {
  std::optional<std::uint64_t> samples_left;  // An upper bound.
  std::optional<std::uint64_t> bytes_left;
  std::optional<std::uint64_t> requests_left;
  std::string_view reader;
  std::string note;  // Worth telling while the source is healthy.
};

enum class Interest : std::uint8_t {
  kSamples,
  kChanges,  // Only whether the source has gone, or has grown.
};

// When a source that is stalled or idle deserves another call.
struct Watch {
  int fd = -1;  // Readable when something happened.
  std::optional<Duration> interval;
};

// A block around a file's newest delivered samples, which can be read without spending it.
struct Preview {
  using Reader = std::function<Result<SecretBytes>(const std::stop_token&)>;

  std::string place;  // CAPTURE@BLOCK: the same for the same samples.
  std::uint64_t most_samples = 0;
  Reader read;  // For any thread.
};

class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  virtual Pulled pull(Demand demand, Moment now) = 0;
  virtual SourceFacts facts() const { return {}; }
  virtual Watch watch(Interest /*interest*/) const { return {}; }
  // Brings facts() up to date without spending anything. False if the source has gone or run out,
  // in which case a pull costs nothing and tells why.
  virtual bool look_around() { return true; }
  // Nothing for a source that cannot be read twice.
  virtual std::optional<Preview> preview(std::size_t /*block_samples*/) const {
    return std::nullopt;
  }
  // Whether what is given back will be delivered again.
  virtual bool takes_samples_back() const { return false; }
  // The newest `count` samples that were delivered have not been used and never will be.
  virtual void give_back(std::size_t /*count*/) {}
};

}  // namespace qeep
