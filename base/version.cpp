#include "base/version.h"

namespace qeep {

std::string_view version() { return QEEP_VERSION; }

}  // namespace qeep
