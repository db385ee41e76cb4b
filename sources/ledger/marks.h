// Marks say how far each capture is spent, so that a file that was renamed, copied, re-encoded or
// extended goes on exactly where it stopped.
//
// A mark is found by the capture's head. Its name ends in a seal, a fingerprint of its position and
// of the units at both ends of what is spent, which tells captures with one head apart.
#pragma once

#include "sources/ledger/anchors.h"

namespace qeep::ledger {

inline constexpr std::size_t kOpeningUnits = 16 * kKiB;
inline constexpr std::size_t kSealedUnits = 4 * kKiB;

struct Mark {
  std::string name;
  std::uint64_t position = 0;

  // `excerpt` has the kSealedUnits before `position`, and `opening` the first kOpeningUnits.
  static Mark seal(const CaptureId& id, const Fingerprints& keyed, ByteView opening,
                   const Excerpt& excerpt, std::uint64_t position);
  bool operator==(const Mark&) const = default;
};

// All that the ledger says of one head, in units. The last two have no seal, and hold for any
// capture with that head.
struct HeadRecord {
  std::vector<Mark> marks;  // Oldest first.
  std::uint64_t spent_formerly = 0;
  std::uint64_t spent_at_other_width = 0;

  std::uint64_t unsealed() const { return std::max(spent_formerly, spent_at_other_width); }
  bool operator==(const HeadRecord&) const = default;
};

class Marks {
 public:
  static std::vector<Upgrade> tables();

  Marks(Database& database, CaptureId id) : database_{&database}, id_{std::move(id)} {}

  const CaptureId& id() const { return id_; }
  Result<HeadRecord> read() const;
  // Within a transaction, in which read() gave `record`. `from` may have no name.
  Status move(const HeadRecord& record, const Mark& from, const Mark& to);

  // How much of what format 2 spent has been given anchors since.
  Result<std::uint64_t> learnt() const;
  Status set_learnt(std::uint64_t units);

 private:
  Result<std::vector<Mark>> rows_under(const std::string& prefix) const;
  Result<std::uint64_t> get(const std::string& name) const;
  Status put(const std::string& name, std::uint64_t value);
  Status erase(const std::string& name);
  std::string own_width() const { return fmt::format("{}:{}", id_.of_bits, id_.unit_bits); }

  Database* database_;
  CaptureId id_;
};

}  // namespace qeep::ledger
