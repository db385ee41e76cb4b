#pragma once

#include <cstddef>

namespace qeep::beacon {

// Marks a value that follows from secrets, and that time may show all the same. Each use says why.
// It does nothing. The constant-time test links its own version, and reports all other such values.
void disclose(const void* value, std::size_t size);

inline bool disclosed(bool fact) {
  disclose(&fact, sizeof fact);
  return fact;
}

}  // namespace qeep::beacon
