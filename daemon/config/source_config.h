#pragma once

#include <array>

#include "base/table_reader.h"
#include "daemon/config/config.h"

namespace qeep {

inline constexpr auto kTopKeys =
    std::to_array<std::string_view>({"socket", "state_dir", "full_entropy_group", "egd_socket",
                                     "guest_socket", "kernel_feed", "beacon", "source"});

// One [[source]] table.
Result<SourceConfig> read_source_config(const TableReader& table);

}  // namespace qeep
