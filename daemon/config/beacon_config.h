#pragma once

#include "base/table_reader.h"
#include "daemon/config/config.h"

namespace qeep {

// The table [beacon].
Result<BeaconConfig> read_beacon_config(const TableReader& table);
// Takes a name, or an identity in hex.
Result<MemberNames::key_type> identity_of(std::string_view member, const MemberNames& names);

}  // namespace qeep
