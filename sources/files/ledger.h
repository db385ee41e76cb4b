#pragma once

#include <cstdint>
#include <string>

#include "base/bytes.h"
#include "base/database.h"

namespace qeep {

// Knows a capture by its first samples, so that a renamed, copied, grown or re-encoded one is the
// same capture. There are two fingerprints: the second survives a change of sample width, as from
// raw bytes to packed bits.
struct CaptureId {
  std::string of_samples;  // Its place in the ledger counts samples.
  std::string of_bits;     // Its place counts bits.
  std::uint64_t bits = 8;

  // How many samples the fingerprints cover. They are never used for anything but a test.
  static std::size_t head_size(int bits);
  static CaptureId of(ByteView head, int bits);
  bool operator==(const CaptureId&) const = default;
};

// How far each capture is spent. Any number of sources may read one capture at once.
class Ledger {
 public:
  static std::vector<Upgrade> tables();

  explicit Ledger(Database& database) : database_{database} {}

  Result<std::uint64_t> spent(const CaptureId& id);
  // Marks everything before sample `end` as spent, durably, and returns how far it was spent
  // before. The samples from there to `end` are the caller's alone.
  Result<std::uint64_t> claim(const CaptureId& id, std::uint64_t end);
  // Hands back the unused samples from `first` to `end`, unless somebody has claimed more since.
  Status release(const CaptureId& id, std::uint64_t first, std::uint64_t end);

 private:
  Result<std::uint64_t> place(const std::string& fingerprint);
  Status store(const CaptureId& id, std::uint64_t samples);

  Database& database_;
};

}  // namespace qeep
