#pragma once

#include <memory>

#include "base/check.h"

namespace qeep {

template <auto kFree>
struct FreeWith {
  void operator()(auto* object) const { kFree(object); }
};

// Owns an object of a C library, and gives it to `kFree` in the end.
template <typename T, auto kFree>
using Handle = std::unique_ptr<T, FreeWith<kFree>>;

template <auto kFree, typename T>
Handle<T, kFree> owned_or_null(T* object) {
  return Handle<T, kFree>{object};
}

// For where null can only mean that memory has run out.
template <auto kFree, typename T>
Handle<T, kFree> owned(T* object) {
  QEEP_CHECK(object != nullptr);
  return Handle<T, kFree>{object};
}

}  // namespace qeep
