#pragma once

#include "base/time.h"
#include "beacon/cheat.h"
#include "beacon/group.h"

namespace qeep::beacon {

// Both clocks: waits use the steady one, and rounds are due by the calendar.
struct Time {
  Instant steady;
  std::int64_t unix_ms = 0;
};

// A member's place in a certified group, and its ways of reaching the world.
struct Seat {
  static constexpr Index kEveryone = 0;  // This member too.

  const Identity& identity_of(Index member) const { return group.members.at(member - 1); }

  const Group& group;
  Share share;
  Random random;
  std::function<void(Index to, Body body)> send;
  std::function<void(Index member, std::string deed)> accuse;
};

}  // namespace qeep::beacon
