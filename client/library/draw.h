// Random bytes for libqeep and the OpenSSL provider.
//
// Each thread owns a connection and a read-ahead buffer, so there are no locks. The buffer lives
// in memory that the kernel zeroes in a child, however the child was made, and leaves out of core
// dumps. The zeroing also tells a child that the connection is its parent's. Where such memory
// cannot be had, nothing is kept between calls: each one connects and asks for just its bytes.
//
// Not promised: calls from signal handlers, or that a cloned virtual machine discards its buffers.
#pragma once

#include <chrono>

#include "base/bytes.h"

namespace qeep::client {

// These return a code of <qeep.h>, and wipe `out` when they fail.
int draw_mixed(MutableBytes out) noexcept;
int draw_full_entropy(MutableBytes out, std::chrono::milliseconds wait) noexcept;

}  // namespace qeep::client
