// The JSON forms that the daemon stores and sends, and their readers.
#include <nlohmann/json.hpp>

#include "health/report/assessment_parts.h"
#include "health/report/live_report.h"

namespace qeep {
namespace {

using LiveJson = nlohmann::ordered_json;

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

std::string encode_figures(const BlockFigures& figures) {
  LiveJson json = report::to_json(figures.assessment);
  json["samples"] = figures.assessment.samples;
  json["bits_per_symbol"] = figures.assessment.bits;
  json["shares"] = figures.shares;
  json["autocorrelation"] = figures.autocorrelation;
  return json.dump();
}

Result<report::LiveReport> report::read_live_report(const LiveJson& reply) {
  try {
    LiveReport live{reply.at("version"), reply.at("time")};
    for (const LiveJson& source : reply.at("sources")) {
      live.sources.push_back(read_live_source(source));
    }
    return live;
  } catch (const LiveJson::exception& error) {
    return unavailable("the daemon's report cannot be read ({}); restart qeepd", error.what());
  }
}

}  // namespace qeep
