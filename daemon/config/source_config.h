#pragma once

#include "daemon/config/config.h"
#include "daemon/config/table_reader.h"

namespace qeep {

// One [[source]] table.
Result<SourceConfig> read_source_config(const TableReader& table);

}  // namespace qeep
