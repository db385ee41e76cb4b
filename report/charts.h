// Charts as inline SVG. The page's style sheet colours them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace qeep::report {

struct Svg {
  std::string markup;
  std::string file_name;  // If it can stand alone. The page then offers to save it.
};

struct Axis {
  double low = 0;
  double high = 1;     // Over `low`.
  std::string label;   // Without one, the axis has no scale either.
  bool whole = false;  // Its scale shows only whole numbers.
};

// About five round values.
std::vector<double> ticks_of(const Axis& axis);

// A dashed line across a chart, such as a claim.
struct Mark {
  double value = 0;
  std::string label;
};

struct Bar {
  std::string label;
  double value = 0;
  std::string shown;  // The value in words.
  bool highlighted = false;
};

struct Point {
  double x = 0;
  double y = 0;
  bool highlighted = false;
};

enum class PlotStyle : std::uint8_t {
  kColumns,  // From y = 0, and one unit of x wide.
  kTrace,    // Dots, joined.
};

Svg bar_chart(std::span<const Bar> bars, const Axis& axis, std::span<const Mark> marks = {});
Svg plot(std::span<const Point> points, PlotStyle style, const Axis& x_axis, const Axis& y_axis,
         std::span<const Mark> marks = {});

}  // namespace qeep::report
