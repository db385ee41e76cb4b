#pragma once

#include "beacon/messages.h"

namespace qeep::beacon {

// A member who has signed something false. Silence is never counted as cheating.
struct Cheat {
  Identity identity{};
  std::string deed;

  static auto fields(auto& s) { return std::tie(s.identity, s.deed); }
};

}  // namespace qeep::beacon
