// What `qeep report` says about a running daemon's sources. It holds figures, never samples.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "health/block_figures.h"

namespace qeep::report {

struct LiveSource {
  struct Alarm {
    std::int64_t time = 0;
    std::string test;
    std::string description;
  };
  struct Assessed {
    std::int64_t time = 0;
    double h_assessed = 0;
  };

  std::string name;
  std::string kind;
  std::string place;
  std::string state;
  std::string reason;
  int bits = 8;
  std::optional<double> claim;
  double credited = 0;  // Bits a sample.
  bool credit = true;
  bool required = false;
  std::uint64_t samples_read = 0;
  std::optional<std::uint64_t> samples_left;
  std::vector<Alarm> alarms;
  std::vector<Assessed> assessments;
  std::optional<BlockFigures> latest;

  bool is_well() const { return state == "healthy" || state == "starting"; }
};

struct LiveReport {
  std::string version;
  std::int64_t time = 0;
  std::vector<LiveSource> sources;

  bool all_well() const;
};

// From the reply of io.qeep.Sources.GetReport.
Result<LiveReport> read_live_report(const nlohmann::ordered_json& reply);

std::string to_text(const LiveReport& report);
std::string to_html(const LiveReport& report);

}  // namespace qeep::report
