#include "report/line_chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/escape.h"

namespace qeep::report {
namespace {

using Style = Series::Style;

// The frame, in a picture of 760 by 330.
constexpr double kFrameLeft = 78;
constexpr double kFrameRight = 740;
constexpr double kFrameTop = 30;
constexpr double kFrameBottom = 280;

// They differ in grey, and to every kind of colour vision.
const char* colour_of(Style style) {
  if (style == Style::kColumns) return "#8fb0dc";
  return style == Style::kLine ? "#2a5a9f" : "#c85a00";
}

// Lays values between two pixel positions.
struct Ruler {
  Axis range;
  bool is_logarithmic = false;
  double from = 0;
  double to = 0;

  double operator()(double value) const {
    const double place = is_logarithmic ? std::log10(value) : value;
    return from + (to - from) * (place - range.low) / (range.high - range.low);
  }
  std::vector<double> ticks() const {
    std::vector<double> all = ticks_of(range);
    for (double& tick : all) tick = is_logarithmic ? std::pow(10, tick) : tick;
    return all;
  }
};

Axis range_of(const std::vector<double>& values, double margin) {
  const auto [low, high] = std::ranges::minmax(values);
  const double width = std::max(high - low, 1e-9 * std::abs(high));
  const double room = width > 0 && high > low ? margin * width : std::max(1.0, width);
  return {low == 0 && high > low ? 0 : low - room, high + room};
}

double spacing_of(const Series& columns) {
  return columns.x.size() > 1 ? columns.x[1] - columns.x[0] : 1;
}

std::pair<Ruler, Ruler> rulers_of(const LineChart& chart) {
  const bool is_logarithmic = chart.x_scale == LineChart::Scale::kLogarithmic;
  std::vector<double> xs;
  std::vector<double> ys;
  const bool are_whole =
      std::ranges::all_of(chart.series.front().x, [](double x) { return x == std::rint(x); });
  for (const Series& series : chart.series) {
    for (const double x : series.x) xs.push_back(is_logarithmic ? std::log10(x) : x);

    ys.insert(ys.end(), series.y.begin(), series.y.end());
    if (series.style != Style::kColumns) continue;
    xs.insert(xs.end(),
              {series.x.front() - spacing_of(series), series.x.back() + spacing_of(series)});
    ys.push_back(0);
  }
  Ruler x{range_of(xs, 0.01), is_logarithmic, kFrameLeft, kFrameRight};
  x.range.whole = is_logarithmic || are_whole;
  return {x, {range_of(ys, 0.08), false, kFrameBottom, kFrameTop}};
}

std::string label_at(double x, double y, std::string_view anchor, std::string_view words) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                     escaped(words));
}

std::string frame_of(const LineChart& chart, const Ruler& x, const Ruler& y) {
  std::string grid;
  std::string labels;
  for (const double tick : x.ticks()) {
    grid += fmt::format("M{:.1f} {}V{}", x(tick), kFrameTop, kFrameBottom);
    labels += label_at(x(tick), kFrameBottom + 18, "middle", fmt::format("{:.7g}", tick));
  }
  for (const double tick : y.ticks()) {
    grid += fmt::format("M{} {:.1f}H{}", kFrameLeft, y(tick), kFrameRight);
    labels += label_at(kFrameLeft - 6, y(tick) + 4, "end", fmt::format("{:.7g}", tick));
  }
  return fmt::format(
      R"svg(<path d="{}" stroke="#e3e6ea"/><path d="M{} {}H{}V{}H{}Z" fill="none" stroke="#1c2430"/>
{}{}<g transform="rotate(-90)">{}</g>
)svg",
      grid, kFrameLeft, kFrameTop, kFrameRight, kFrameBottom, kFrameLeft, labels,
      label_at((kFrameLeft + kFrameRight) / 2, kFrameBottom + 40, "middle", chart.x_label),
      label_at(-(kFrameTop + kFrameBottom) / 2, 16, "middle", chart.y_label));
}

std::string marks_of(const Series& series, const Ruler& x, const Ruler& y) {
  std::string path;
  std::string notes;
  for (std::size_t i = 0; i < series.x.size(); ++i) {
    const auto [across, up] = std::pair{x(series.x[i]), y(series.y[i])};
    if (series.style == Style::kColumns) {
      const double half = 0.44 * (x(series.x[i] + spacing_of(series)) - across);
      path += fmt::format("M{:.1f} {:.1f}V{:.1f}H{:.1f}V{:.1f}Z", across - half, y(0), up,
                          across + half, y(0));
    } else if (series.style == Style::kDots) {
      path += fmt::format("M{:.1f} {:.1f}l4 -7h-8Z", across, up - 2);
    } else {
      path += fmt::format("{}{:.1f} {:.1f}", i == 0 ? 'M' : 'L', across, up);
    }
    if (i >= series.notes.size()) continue;
    const bool is_at_right = across > kFrameRight - 120;
    notes += label_at(across + (is_at_right ? -8 : 8), up - 1, is_at_right ? "end" : "start",
                      series.notes[i]);
  }
  const bool is_filled = series.style == Style::kColumns || series.style == Style::kDots;
  return fmt::format(R"(<path d="{}" {}="{}" stroke-width="1.3" stroke-linejoin="round"/>{})", path,
                     is_filled ? "fill" : R"(fill="none" stroke)", colour_of(series.style), notes);
}

std::string legend_of(const LineChart& chart) {
  std::string legend;
  double left = kFrameLeft;
  for (const Series& series : chart.series) {
    if (chart.series.size() == 1 || series.label.empty()) continue;
    legend += fmt::format(R"(<path d="M{} 15h16" stroke="{}" stroke-width="4"/>)", left,
                          colour_of(series.style));
    legend += label_at(left + 21, 19, "start", series.label);
    left += 45 + 7 * static_cast<double>(series.label.size());
  }
  return legend;
}

}  // namespace

Svg LineChart::draw() const {
  const auto [x, y] = rulers_of(*this);
  std::string markup = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" role="img" viewBox="0 0 760 330" fill="#1c2430" )"
      R"(style="font: 13px Helvetica, Arial, sans-serif"><title>{}</title>)"
      "\n{}{}\n",
      escaped(title), frame_of(*this, x, y), legend_of(*this));
  for (const Series& each : series) markup += marks_of(each, x, y) + '\n';
  return {markup + "</svg>\n", name + ".svg"};
}

}  // namespace qeep::report
