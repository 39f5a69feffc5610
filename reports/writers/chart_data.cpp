#include "reports/writers/chart_data.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "reports/writers/scale.hpp"
#include "reports/writers/typesetting.hpp"

namespace evictsim::reports {
namespace {

constexpr std::size_t stretches = 200;
constexpr std::array stroke_names{"line", "dashed", "area", "bars", "dots"};

/// Both ends of a line, and the lowest and highest point of each of its stretches.
void keep_extremes(std::set<std::size_t>& kept, const std::vector<double>& y) {
  if (y.empty()) return;
  kept.insert({0, y.size() - 1});
  const std::size_t length = (y.size() + stretches - 1) / stretches;
  for (std::size_t start = 0; start < y.size(); start += length) {
    std::size_t lowest = start;
    std::size_t highest = start;
    for (std::size_t at = start; at < std::min(y.size(), start + length); ++at) {
      if (y[at] < y[lowest] || std::isnan(y[lowest])) lowest = at;
      if (y[at] > y[highest] || std::isnan(y[highest])) highest = at;
    }
    kept.insert({lowest, highest});
  }
}

/// Lines on the chart's own x keep the same points, so that they stack and share a tooltip.
std::set<std::size_t> kept_points(const Chart& chart, const Line& line) {
  std::set<std::size_t> kept;
  if (line.stroke == Stroke::dots || !chart.categories.empty()) {
    for (std::size_t at = 0; at < line.y.size(); ++at) kept.insert(kept.end(), at);
  } else if (!line.x.empty()) {
    keep_extremes(kept, line.y);
  } else {
    for (const Line& other : chart.lines)
      if (other.x.empty()) keep_extremes(kept, other.y);
  }
  return kept;
}

Record line_data(const Chart& chart, const Line& line) {
  const std::vector<double>& xs = line.x.empty() ? chart.x : line.x;
  const auto spelled = [&](double value) { return human({value, chart.y_axis.unit}); };
  List dots;
  for (const std::size_t at : kept_points(chart, line)) {
    if (at >= std::min(line.y.size(), std::max(xs.size(), chart.categories.size()))) break;
    const bool is_category = at < chart.categories.size();
    std::string title = is_category ? printable(chart.categories[at]) : human({xs[at], chart.x_axis.unit});
    if (at < line.labels.size()) title.insert(0, printable(line.labels[at]) + ": ");
    Record dot{{"x", is_category ? static_cast<double>(at) : xs[at]}, {"y", line.y[at]}, {"title", std::move(title)}};
    std::string text = spelled(line.y[at]);
    if (at < std::min(line.low.size(), line.high.size()) && std::isfinite(line.low[at] + line.high[at])) {
      dot.insert(dot.end(), {{"low", line.low[at]}, {"high", line.high[at]}});
      text += " (" + spelled(line.low[at]) + " to " + spelled(line.high[at]) + ")";
    }
    if (at < line.tones.size()) dot.push_back({"tone", tone_names[static_cast<std::size_t>(line.tones[at])]});
    dot.push_back({"text", std::move(text)});
    dots.emplace_back(std::move(dot));
  }
  return {{"name", printable(line.name)},
          {"stroke", stroke_names[std::to_underlying(line.stroke)]},
          {"points", std::move(dots)}};
}

/// With `to_ticks` the axis runs on to a tick at each end.
Record axis_data(const Axis& axis, const Scale& scale, bool to_ticks) {
  const std::vector<double> values = scale.ticks();
  const double low = to_ticks ? values.front() : scale.low;
  const double high = to_ticks ? values.back() : scale.high;
  List ticks;
  for (const double value : values)
    if (value >= low && value <= high)
      ticks.emplace_back(Record{{"value", value}, {"text", human({value, axis.unit})}});
  return {{"label", printable(axis.label)},
          {"logarithmic", axis.logarithmic},
          {"min", low},
          {"max", high},
          {"ticks", std::move(ticks)}};
}

}  // namespace

std::optional<Record> chart_data(const Chart& chart) {
  const Scale up = y_scale(chart);
  if (up.is_empty) return std::nullopt;
  List lines;
  for (const Line& line : chart.lines) lines.emplace_back(line_data(chart, line));
  List markers;
  for (const Marker& marker : chart.markers)
    markers.emplace_back(Record{{"label", printable(marker.label)}, {"x", marker.x}, {"y", marker.y}});
  List categories;
  for (const std::string& category : chart.categories) categories.emplace_back(printable(category));
  return Record{{"x", axis_data(chart.x_axis, x_scale(chart), chart.is_scatter())},
                {"y", axis_data(chart.y_axis, up, true)},
                {"categories", std::move(categories)},
                {"lines", std::move(lines)},
                {"markers", std::move(markers)}};
}

}  // namespace evictsim::reports
