#include "reports/writers/text_chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "reports/writers/scale.hpp"
#include "reports/writers/typesetting.hpp"

namespace evictsim::reports {
namespace {

constexpr std::size_t plot_width = 60;
constexpr std::size_t label_width = 10;
constexpr int plot_height = 3;
constexpr std::array<std::string_view, 9> blocks{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

std::size_t column_at(double place) {
  return static_cast<std::size_t>(std::clamp(place * plot_width, 0.0, plot_width - 1.0));
}

/// Of the points in a column, the one farthest from the line's mean stands for them, so that peaks and dips both show.
std::vector<double> by_column(const std::vector<double>& x, const std::vector<double>& y, const Scale& across) {
  double sum = 0;
  double count = 0;
  for (const double value : y)
    if (std::isfinite(value)) sum += value, ++count;
  const double mean = sum / std::max(count, 1.0);

  std::vector<double> columns(plot_width, no_value);
  for (std::size_t point = 0; point < std::min(x.size(), y.size()); ++point) {
    if (!std::isfinite(across.place(x[point]))) continue;
    const std::size_t here = column_at(across.place(x[point]));
    if (std::isnan(columns[here]) || std::abs(y[point] - mean) > std::abs(columns[here] - mean))
      columns[here] = y[point];
    if (point == 0 || !std::isfinite(across.place(x[point - 1]))) continue;
    const std::size_t before = column_at(across.place(x[point - 1]));
    for (std::size_t column = before + 1; column < here; ++column)
      columns[column] =
          std::lerp(y[point - 1], y[point], static_cast<double>(column - before) / static_cast<double>(here - before));
  }
  return columns;
}

/// Row `row`, from the bottom, of the plot.
std::string strip(const std::vector<double>& columns, const Scale& up, int row) {
  std::string text;
  for (const double value : columns) {
    const double place = up.place(value);
    const double eighths = std::isfinite(place) && value != 0 ? std::max(1.0, std::round(place * plot_height * 8)) : 0;
    text += blocks[static_cast<std::size_t>(std::clamp(eighths - row * 8, 0.0, 8.0))];
  }
  return text;
}

/// The first line that is no limit or yardstick, or the sum of the stacked areas that it starts.
Line line_to_draw(const Chart& chart) {
  const auto first = std::ranges::find_if(chart.lines, [](const Line& line) { return line.stroke != Stroke::dashed; });
  Line sum = *first;
  for (const Line& line : std::span{first + 1, chart.lines.end()})
    if (sum.stroke == Stroke::area && line.stroke == Stroke::area)
      std::ranges::transform(sum.y, line.y, sum.y.begin(), std::plus{});
  return sum;
}

void add_x_axis(std::vector<std::string>& rows, const Chart& chart, const Scale& across) {
  std::vector<std::string_view> rule(plot_width, "─");
  std::string legend;
  for (const Marker& marker : chart.markers) {
    const double place = across.place(marker.x);
    if (std::isnan(place) || place < 0 || place > 1) continue;
    rule[column_at(place)] = "▲";
    const std::string where = human({marker.x, chart.x_axis.unit});
    legend += fmt::format("▲ {}{}   ", marker.label.ends_with(where) ? "" : where + ": ", marker.label);
  }
  const std::string margin(label_width + 1, ' ');
  rows.push_back(margin + "└");
  for (const std::string_view piece : rule) rows.back() += piece;
  rows.push_back(margin + padded(human({across.low, chart.x_axis.unit}), plot_width / 2 + 1) +
                 padded(human({across.high, chart.x_axis.unit}), plot_width / 2, true));
  if (!legend.empty())
    for (const std::string& line : wrapped(legend, plot_width + label_width)) rows.push_back(margin + line);
}

}  // namespace

std::vector<std::string> text_chart(const Chart& chart) {
  const Line line = line_to_draw(chart);
  const Scale up = y_scale({.y_axis = chart.y_axis, .lines = {line}});
  if (up.is_empty) return {};

  const Scale across = x_scale(chart);
  const std::vector<double> columns = by_column(line.x.empty() ? chart.x : line.x, line.y, across);
  const auto label = [&](double value) { return human({value, chart.y_axis.unit}); };
  std::vector<std::string> rows;
  for (int row = plot_height - 1; row >= 0; --row) {
    const std::string text = row == plot_height - 1 ? label(up.high) : row == 0 ? label(up.low) : "";
    rows.push_back(padded(text, label_width, true) + " │" + strip(columns, up, row));
  }
  add_x_axis(rows, chart, across);
  return rows;
}

}  // namespace evictsim::reports
