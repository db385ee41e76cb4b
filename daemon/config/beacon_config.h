#pragma once

#include "daemon/config/config.h"
#include "daemon/config/table_reader.h"

namespace qeep {

// The table [beacon].
Result<BeaconConfig> read_beacon_config(const TableReader& table);

}  // namespace qeep
