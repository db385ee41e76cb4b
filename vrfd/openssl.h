#pragma once

#include <openssl/bio.h>

#include <memory>

#include "base/secret_bytes.h"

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

// All that was written to a memory BIO.
inline SecretBytes content_of(BIO* memory) {
  SecretBytes bytes{BIO_ctrl_pending(memory)};
  QEEP_CHECK(BIO_read(memory, bytes.data(), static_cast<int>(bytes.size())) > 0);
  return bytes;
}

}  // namespace qeep
