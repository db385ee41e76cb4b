// The JSON forms that the daemon stores and sends, and their readers.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "report/assessment_parts.h"
#include "report/live_report.h"

namespace qeep {
namespace {

using LiveJson = nlohmann::ordered_json;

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

bool is_in_range(std::string_view name, const LiveJson& value) {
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
Status check_ranges(const LiveJson& reply) {
  std::vector<std::pair<std::string_view, const LiveJson*>> parts{{"", &reply}};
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

template <typename T>
std::optional<T> unless_null(const LiveJson& value) {
  return value.is_null() ? std::nullopt : std::optional{value.get<T>()};
}

Estimates read_estimates(const LiveJson& json) {
  Estimates estimates;
  for (std::size_t i = 0; i < estimates.size(); ++i) {
    estimates[i] = unless_null<double>(json.at(info_of(static_cast<Estimator>(i)).key));
  }
  return estimates;
}

BlockFigures read_figures(const LiveJson& json) {
  Assessment assessment{.samples = json.at("samples"),
                        .bits = json.at("bits_per_symbol"),
                        .distinct = json.at("distinct_symbols"),
                        .literal = read_estimates(json.at("literal")),
                        .h_original = json.at("h_original"),
                        .h_bitstring = unless_null<double>(json.at("h_bitstring")),
                        .h_assessed = json.at("h_assessed")};
  if (!json.at("bitstring").is_null()) assessment.bitstring = read_estimates(json.at("bitstring"));
  const std::string lowest = json.at("lowest_estimator");
  assessment.limit_on_bits = lowest.starts_with("bitstring.");
  for (std::size_t i = 0; i < kEstimatorCount; ++i) {
    const auto which = static_cast<Estimator>(i);
    if (lowest.substr(lowest.find('.') + 1) == info_of(which).key) assessment.limit = which;
  }
  return {assessment, json.at("shares"), json.at("autocorrelation")};
}

report::LiveSource read_live_source(const LiveJson& json) {
  const LiveJson& status = json.at("status");
  report::LiveSource source{.name = status.at("name"),
                            .kind = status.at("kind"),
                            .place = status.at("place"),
                            .state = status.at("state"),
                            .reason = status.at("reason"),
                            .bits = status.at("bits"),
                            .claim = unless_null<double>(status.at("claim")),
                            .credited = status.at("entropy"),
                            .credit = status.at("credit"),
                            .required = status.at("required"),
                            .samples_read = status.at("samples_read"),
                            .samples_left = unless_null<std::uint64_t>(status.at("samples_left"))};
  for (const LiveJson& alarm : json.at("alarms")) {
    source.alarms.push_back({alarm.at("time"), alarm.at("test"), alarm.at("description")});
  }
  for (const LiveJson& assessed : json.at("assessments")) {
    source.assessments.push_back({assessed.at("time"), assessed.at("h_assessed")});
  }
  if (!source.assessments.empty()) source.latest = read_figures(json.at("latest"));
  return source;
}

}  // namespace

Result<report::LiveReport> report::read_live_report(const LiveJson& reply) {
  QEEP_TRY(check_ranges(reply));
  try {
    LiveReport live{reply.at("version"), reply.at("time")};
    for (const LiveJson& source : reply.at("sources")) {
      const auto& latest = live.sources.emplace_back(read_live_source(source)).latest;
      if (!latest || latest->shares.empty()) continue;
      if (std::reduce(latest->shares.begin(), latest->shares.end()) < 0.5) {
        return bad_figure("shares");
      }
    }
    return live;
  } catch (const LiveJson::exception& error) {
    return unavailable("the daemon's report cannot be read ({}); restart qeepd", error.what());
  }
}

}  // namespace qeep
