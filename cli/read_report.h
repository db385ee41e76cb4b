#pragma once

#include "health/report/live_report.h"

namespace qeep::cli {

// The reply of GetReport, if its figures can be drawn. Some come from state.db as they were stored.
Result<report::LiveReport> read_report(const nlohmann::ordered_json& reply);

}  // namespace qeep::cli
