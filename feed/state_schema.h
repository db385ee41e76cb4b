#pragma once

#include "base/database.h"

namespace qeep {

// state.db: the tables of every module that keeps some there.
Schema state_schema();

}  // namespace qeep
