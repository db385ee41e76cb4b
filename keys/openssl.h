#pragma once

#include <openssl/bio.h>

#include "base/handle.h"
#include "base/secret_bytes.h"

namespace qeep {

// All that was written to a memory BIO.
inline SecretBytes content_of(BIO* memory) {
  SecretBytes bytes{BIO_ctrl_pending(memory)};
  QEEP_CHECK(BIO_read(memory, bytes.data(), static_cast<int>(bytes.size())) > 0);
  return bytes;
}

}  // namespace qeep
