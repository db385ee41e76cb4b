// One seed must never serve two types, since Ed25519 signing can repeat a VRF's nonce and so give
// the key away. A folder therefore holds a mark for each seed, named by a hash of the seed and
// holding its type. A mark is durable before its seed is used, and is never changed or removed.
//
// Any thread may call anything, and all of it waits for the disk.
#pragma once

#include <map>
#include <mutex>

#include "keys/key_record.h"

namespace qeep {

struct SeedMark {
  static SeedMark of(const KeyRecord& record);

  std::string hash;  // 64 hex digits, in lower case.
  std::string type;  // It may be a type of a later release.
};

class SeedMarks {
 public:
  // By hash, a type or why the mark cannot be read.
  using Listing = std::map<std::string, Result<std::string>>;

  explicit SeedMarks(std::string folder) : folder_{std::move(folder)} {}

  // Whether the seed has this mark already. A mark of another type is bad input.
  Result<bool> contains(const SeedMark& mark) const;
  Status bind(const SeedMark& mark);
  Result<Listing> list() const;

 private:
  std::string path_of(const std::string& hash) const { return folder_ + '/' + hash; }
  Result<std::string> read_type(const std::string& hash) const;

  std::string folder_;
  std::mutex binding_;
};

// What goes wrong in the state folder is not the caller's fault.
template <typename T>
Result<T> in_state(Result<T> result) {
  if (!result) return Error{ErrorKind::kUnavailable, result.error().message};
  return result;
}

}  // namespace qeep
