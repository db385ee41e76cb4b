// A chart with its figures, which also stands alone as an SVG file for a paper.
#pragma once

#include <vector>

#include "base/json.h"
#include "report/charts.h"

namespace qeep::report {

struct Series {
  enum class Style : std::uint8_t { kLine, kAccentLine, kColumns, kDots };

  std::string label;
  std::vector<double> x;
  std::vector<double> y;
  Style style = Style::kLine;
  std::vector<std::string> notes;  // Beside the first dots.
  QEEP_FIELDS(label, x, y)
};

struct LineChart {
  enum class Scale : std::uint8_t { kLinear, kLogarithmic };

  std::string name;  // Of its file, and in JSON.
  std::string title;
  std::string caption;
  std::string x_label;
  std::string y_label;
  std::vector<Series> series;
  Scale x_scale = Scale::kLinear;
  QEEP_FIELDS(name, title, x_label, y_label, series)

  Svg draw() const;
};

}  // namespace qeep::report
