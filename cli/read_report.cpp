#include "cli/read_report.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

namespace qeep::cli {
namespace {

using ReportJson = nlohmann::ordered_json;

struct FigureRange {
  std::string_view name;
  double least;
  double most;
  bool whole = true;
};

// The figures that set a chart's scale, or that are computed with as integers.
constexpr std::array kFigureRanges{
    FigureRange{"time", 0, 1e15},           FigureRange{"bits", 1, 8},
    FigureRange{"bits_per_symbol", 1, 8},   FigureRange{"distinct_symbols", 1, 256},
    FigureRange{"samples", 1, 0x1p64},      FigureRange{"samples_read", 0, 0x1p64},
    FigureRange{"samples_left", 0, 0x1p64}, FigureRange{"entropy", 0, 8, false},
    FigureRange{"shares", 0, 1, false},     FigureRange{"autocorrelation", -2, 2, false},
};

bool is_in_range(std::string_view name, const ReportJson& value) {
  const auto* range = std::ranges::find(kFigureRanges, name, &FigureRange::name);
  if (range == kFigureRanges.end() || value.is_null()) return true;
  if (!(range->whole ? value.is_number_integer() : value.is_number())) return false;
  return value.get<double>() >= range->least && value.get<double>() <= range->most;
}

Error bad_figure(std::string_view name) {
  return unavailable("the daemon's report has impossible figures for '{}'; check its state.db",
                     name);
}

// The items of a list go by the list's name.
Status check_ranges(const ReportJson& reply) {
  std::vector<std::pair<std::string_view, const ReportJson*>> parts{{"", &reply}};
  while (!parts.empty()) {
    const auto [name, part] = parts.back();
    parts.pop_back();
    if (part->is_structured()) {
      for (auto child = part->begin(); child != part->end(); ++child) {
        parts.emplace_back(part->is_object() ? std::string_view{child.key()} : name, &*child);
      }
    } else if (!is_in_range(name, *part)) {
      return bad_figure(name);
    }
  }
  return Ok{};
}

}  // namespace

Result<report::LiveReport> read_report(const ReportJson& reply) {
  QEEP_TRY(check_ranges(reply));
  report::LiveReport live = QEEP_TRY(report::read_live_report(reply));
  for (const report::LiveSource& source : live.sources) {
    if (!source.latest || source.latest->shares.empty()) continue;
    const std::vector<double>& shares = source.latest->shares;
    if (std::reduce(shares.begin(), shares.end()) < 0.5) return bad_figure("shares");
  }
  return live;
}

}  // namespace qeep::cli
