#pragma once

#include "base/bytes.h"
#include "base/cpu.h"

namespace qeep::gateway {

// As to_base64(), and like it in constant time. Encoding would otherwise cost several times as
// much as making and encrypting the bytes.
void append_base64(std::string& text, ByteView bytes, const CpuFeatures& cpu = cpu_features());

}  // namespace qeep::gateway
