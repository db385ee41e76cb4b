#pragma once

#include "daemon/beacon/round_file.h"

namespace qeep {

// Writes a beacon as static JSON files, in drand's layout, for any web server: info, health,
// public/latest and public/ROUND; and the ceremonies' record, as record. Each appears whole.
class Publisher {
 public:
  Publisher(std::string folder, const RoundFile& rounds)
      : folder_{std::move(folder)}, rounds_{rounds} {}

  // For each new group, before anything else.
  Status publish_group(const beacon::Group& group, std::span<const Bytes> record);
  // Writes a few rounds at most, and returns whether more are waiting.
  Result<bool> publish_rounds(std::uint64_t expected);

 private:
  Status write(const std::string& name, const std::string& json) const;
  Status check_folder() const;

  std::string folder_;
  const RoundFile& rounds_;
  std::uint64_t published_ = 0;
  std::pair<std::uint64_t, std::uint64_t> health_{UINT64_MAX, 0};
};

}  // namespace qeep
