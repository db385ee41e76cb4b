#pragma once

#include "base/table_reader.h"
#include "daemon/config/config.h"

namespace qeep {

// The table [beacon].
Result<BeaconConfig> read_beacon_config(const TableReader& table);

}  // namespace qeep
