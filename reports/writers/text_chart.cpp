#include "reports/writers/text_chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "reports/writers/scale.hpp"
#include "reports/writers/typesetting.hpp"

namespace evictsim::reports {
namespace {

constexpr std::size_t plot_width = 60;
constexpr std::size_t label_width = 10;
constexpr std::size_t name_width = 22;
constexpr std::size_t most_strips = 12;
constexpr std::array<std::string_view, 9> blocks{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

std::string repeated(std::string_view piece, std::size_t times) {
  std::string text;
  while (times-- > 0) text += piece;
  return text;
}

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

/// Row `row`, from the bottom, of a plot `height` rows high.
std::string strip(const std::vector<double>& columns, const Scale& up, int row, int height) {
  std::string text;
  for (const double value : columns) {
    const double place = up.place(value);
    const double eighths = std::isfinite(place) && value != 0 ? std::max(1.0, std::round(place * height * 8)) : 0;
    text += blocks[static_cast<std::size_t>(std::clamp(eighths - row * 8, 0.0, 8.0))];
  }
  return text;
}

std::string name_label(std::string_view name) { return padded(wrapped(name, name_width).front(), name_width); }

std::vector<std::string> bar_rows(const Chart& chart, const Scale& up) {
  std::vector<std::string> rows;
  for (std::size_t category = 0; category < std::min(chart.categories.size(), 2 * most_strips); ++category) {
    for (const Line& line : chart.lines) {
      const double value = category < line.y.size() ? line.y[category] : no_value;
      const std::size_t length = value > 0 ? 1 + column_at(up.place(value)) * 2 / 3 : 0;
      rows.push_back(fmt::format("{} {} {} {}",
                                 name_label(&line == chart.lines.data() ? chart.categories[category] : ""),
                                 padded(human({value, chart.y_axis.unit}), label_width, true), repeated("█", length),
                                 chart.lines.size() > 1 ? name_label(line.name) : ""));
    }
  }
  return rows;
}

/// Stacked areas are drawn as their sum, and a limit or a yardstick not at all.
std::vector<Line> lines_to_draw(const Chart& chart) {
  std::vector<Line> lines;
  for (const Line& line : chart.lines) {
    if (line.stroke == Stroke::dashed) continue;
    if (line.stroke == Stroke::area && !lines.empty() && lines.back().stroke == Stroke::area) {
      std::ranges::transform(lines.back().y, line.y, lines.back().y.begin(), std::plus{});
    } else if (lines.size() < most_strips) {
      lines.push_back(line);
    }
  }
  return lines;
}

void add_x_axis(std::vector<std::string>& rows, const Chart& chart, const Scale& across, std::size_t indent) {
  std::vector<std::string_view> rule(plot_width, "─");
  std::string legend;
  for (const Marker& marker : chart.markers) {
    const double place = across.place(marker.x);
    if (std::isnan(place) || place < 0 || place > 1) continue;
    rule[column_at(place)] = "▲";
    const std::string where = human({marker.x, chart.x_axis.unit});
    legend += fmt::format("▲ {}{}   ", marker.label.ends_with(where) ? "" : where + ": ", marker.label);
  }
  const std::string margin(indent, ' ');
  rows.push_back(margin + "└");
  for (const std::string_view piece : rule) rows.back() += piece;
  rows.push_back(margin + padded(human({across.low, chart.x_axis.unit}), plot_width / 2 + 1) +
                 padded(human({across.high, chart.x_axis.unit}), plot_width / 2, true));
  if (!legend.empty())
    for (const std::string& line : wrapped(legend, plot_width + label_width)) rows.push_back(margin + line);
}

}  // namespace

std::vector<std::string> text_chart(const Chart& chart) {
  Chart drawn{.y_axis = chart.y_axis, .lines = lines_to_draw(chart)};
  const Scale up = y_scale(drawn);
  if (up.is_empty) return {};
  if (!chart.categories.empty()) return bar_rows(chart, up);

  const Scale across = x_scale(chart);
  const auto columns_of = [&](const Line& line) {
    return by_column(line.x.empty() ? chart.x : line.x, line.y, across);
  };
  const auto label = [&](double value) { return human({value, chart.y_axis.unit}); };
  std::vector<std::string> rows;
  if (drawn.lines.size() == 1) {
    constexpr int height = 3;
    const std::vector<double> columns = columns_of(drawn.lines.front());
    for (int row = height - 1; row >= 0; --row) {
      const std::string text = row == height - 1 ? label(up.high) : row == 0 ? label(up.low) : "";
      rows.push_back(padded(text, label_width, true) + " │" + strip(columns, up, row, height));
    }
    add_x_axis(rows, chart, across, label_width + 1);
    return rows;
  }
  for (const Line& line : drawn.lines) {
    const std::string last = line.y.empty() ? "" : label(line.y.back());
    rows.push_back(fmt::format("{} │{} {}", name_label(line.name), strip(columns_of(line), up, 0, 1), last));
  }
  add_x_axis(rows, chart, across, name_width + 1);
  return rows;
}

}  // namespace evictsim::reports
