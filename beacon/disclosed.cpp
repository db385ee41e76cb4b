#include "beacon/disclosed.h"

namespace qeep::beacon {

void disclose(const void* /*value*/, std::size_t /*size*/) {}

}  // namespace qeep::beacon
