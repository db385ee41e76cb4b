#include "report/charts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "report/escape.h"

namespace qeep::report {
namespace {

constexpr double kChartWidth = 760;
constexpr double kChartTop = 22;
constexpr double kChartFoot = 42;  // Room for a scale and its label.

// Lays an axis between two pixel positions.
struct Scale {
  const Axis* axis;
  double from;
  double to;

  double operator()(double value) const {
    return from +
           (to - from) * std::clamp((value - axis->low) / (axis->high - axis->low), 0.0, 1.0);
  }
};

class Canvas {
 public:
  explicit Canvas(double height)
      : markup_{fmt::format("<svg role=\"img\" viewBox=\"0 0 {} {}\">\n", kChartWidth, height)} {}

  void text(double x, double y, std::string_view anchor, std::string_view words) {
    markup_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\">{}</text>\n", x, y,
                           anchor, escaped(words));
  }
  void line(std::string_view style, double x1, double y1, double x2, double y2) {
    markup_ += fmt::format("<path class=\"{}\" d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\"/>\n", style, x1,
                           y1, x2, y2);
  }
  void box(bool highlighted, double x1, double y1, double x2, double y2) {
    markup_ += fmt::format("<path class=\"{}\" d=\"M{:.1f} {:.1f}H{:.1f}V{:.1f}H{:.1f}Z\"/>\n",
                           fill(highlighted), x1, y1, x2, y2, x1);
  }
  void dot(bool highlighted, double x, double y) {
    markup_ += fmt::format("<circle class=\"{}\" cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"4\"/>\n",
                           fill(highlighted), x, y);
  }

  void scale_below(const Scale& x, double bottom) {
    if (x.axis->label.empty()) return;
    for (const double tick : ticks_of(*x.axis)) {
      line("grid", x(tick), kChartTop, x(tick), bottom);
      text(x(tick), bottom + 16, "middle", fmt::format("{:g}", tick));
    }
    text((x.from + x.to) / 2, bottom + 34, "middle", x.axis->label);
  }

  Svg finish() const { return {markup_ + "</svg>\n"}; }

 private:
  static std::string_view fill(bool highlighted) { return highlighted ? "lowest" : "data"; }

  std::string markup_;
};

}  // namespace

// Each is a whole number of steps, so that 0 is exact.
std::vector<double> ticks_of(const Axis& axis) {
  const double rough = std::max((axis.high - axis.low) / 8, axis.whole ? 1.0 : 0.0);
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  double step = 10 * decade;
  for (const double multiple : {5, 2, 1}) {
    if (multiple * decade >= rough) step = multiple * decade;
  }
  std::vector<double> ticks;
  const auto last = static_cast<std::int64_t>(std::floor(axis.high / step + 1e-9));
  for (auto i = static_cast<std::int64_t>(std::ceil(axis.low / step)); i <= last; ++i) {
    ticks.push_back(static_cast<double>(i) * step);
  }
  return ticks;
}

Svg bar_chart(std::span<const Bar> bars, const Axis& axis, std::span<const Mark> marks) {
  constexpr double kRow = 19;
  const double bottom = kChartTop + kRow * static_cast<double>(bars.size());
  const Scale x{&axis, 235, kChartWidth - 95};
  Canvas canvas{bottom + (axis.label.empty() ? 8 : kChartFoot)};
  canvas.scale_below(x, bottom);
  double y = kChartTop;
  for (const Bar& bar : bars) {
    canvas.text(x.from - 8, y + 14, "end", bar.label);
    canvas.box(bar.highlighted, x.from, y + 3, std::max(x(bar.value), x.from + 2), y + kRow - 3);
    canvas.text(x.to + 8, y + 14, "start", bar.shown);
    y += kRow;
  }
  for (const Mark& mark : marks) {
    canvas.line("mark", x(mark.value), kChartTop - 4, x(mark.value), bottom);
    canvas.text(x(mark.value), kChartTop - 8, "middle", mark.label);
  }
  return canvas.finish();
}

Svg plot(std::span<const Point> points, PlotStyle style, const Axis& x_axis, const Axis& y_axis,
         std::span<const Mark> marks) {
  const Scale x{&x_axis, 56, kChartWidth - 20};
  const Scale y{&y_axis, 180, kChartTop};
  Canvas canvas{y.from + kChartFoot};
  canvas.scale_below(x, y.from);
  canvas.text(0, kChartTop - 11, "start", y_axis.label);
  for (const double tick : ticks_of(y_axis)) {
    canvas.line("grid", x.from, y(tick), x.to, y(tick));
    canvas.text(x.from - 6, y(tick) + 4, "end", fmt::format("{:g}", tick));
  }
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Point& point = points[i];
    if (style == PlotStyle::kColumns) {
      canvas.box(point.highlighted, x(point.x - 0.42), y(0), x(point.x + 0.42), y(point.y));
      continue;
    }
    if (i + 1 < points.size()) {
      canvas.line("trace", x(point.x), y(point.y), x(points[i + 1].x), y(points[i + 1].y));
    }
    canvas.dot(point.highlighted, x(point.x), y(point.y));
  }
  for (const Mark& mark : marks) {
    canvas.line("mark", x.from, y(mark.value), x.to, y(mark.value));
    canvas.text(x.to, y(mark.value) + 14, "end", mark.label);
  }
  return canvas.finish();
}

}  // namespace qeep::report
