#pragma once

#include <memory>

#include "base/check.h"

namespace qeep {

// Owns what OpenSSL made. Null means that memory ran out, unless the caller expects it.
template <auto kFree, typename T>
auto owned_or_null(T* object) {
  struct Free {
    void operator()(T* held) const { kFree(held); }
  };
  return std::unique_ptr<T, Free>{object};
}

template <auto kFree, typename T>
auto owned(T* object) {
  QEEP_CHECK(object != nullptr);
  return owned_or_null<kFree>(object);
}

}  // namespace qeep
