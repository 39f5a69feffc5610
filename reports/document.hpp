#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/data.hpp"
#include "scenarios/finding.hpp"
#include "scenarios/human.hpp"

// Every string here is plain text, and may come from a user's file: each writer escapes it for its own format.
namespace evictsim::reports {

using scenarios::human;
using scenarios::human_change;
using scenarios::no_value;
using scenarios::per_second;
using scenarios::points;
using scenarios::Quantity;
using scenarios::share;
using scenarios::Unit;

enum class Tone : std::uint8_t { plain, good, warning, bad };

inline constexpr std::array tone_names{"plain", "good", "warning", "bad"};

/// As human(), but a share keeps two decimals, so that those of a column line up.
[[nodiscard]] std::string figure_text(Quantity quantity);

/// Text, or a quantity that the writer spells out: {"lock", 1200, share(0.95), Bytes{4096}, 90s} is a row.
struct Cell {
  std::string text;
  Tone tone = Tone::plain;  ///< Colour only; the text must say it too.
  bool numeric = false;     ///< Aligned to the right.

  Cell() = default;
  template <std::convertible_to<std::string_view> Text>
  Cell(const Text& words, Tone with = Tone::plain) : text{std::string_view{words}}, tone{with} {}
  template <std::convertible_to<Quantity> Amount>
  Cell(const Amount& amount, Tone with = Tone::plain) : text{figure_text(amount)}, tone{with}, numeric{true} {}
};

/// "95.12% ±0.04", given half the width of the interval in the same unit. No margin (no_value) is left out.
[[nodiscard]] Cell with_margin(Quantity mean, double margin, Tone tone = Tone::plain);
/// The same with a sign, for a difference: "+1.20 ±0.04 points".
[[nodiscard]] Cell change_with_margin(Quantity mean, double margin, Tone tone = Tone::plain);

/// In a terminal, long text wraps, and a table that is still too wide continues below with its first column repeated.
struct Table {
  std::string title;
  std::vector<std::string> headings;  ///< None for a list of names and values.
  std::vector<std::vector<Cell>> rows;
  std::string note;
  std::optional<std::size_t> chosen_row;
  std::size_t brief_rows = 0;  ///< Text and Markdown stop after this many rows and say so; zero for all.
  bool leads = false;          ///< It bears the verdict out, so HTML sets it above the charts.
};

enum class Stroke : std::uint8_t {
  line,
  dashed,  ///< A limit or a yardstick.
  area,    ///< Stacked on the areas before it.
  bars,    ///< Side by side with other bars.
  dots,
};

struct Line {
  std::string name;
  std::vector<double> y;  ///< no_value leaves a gap. Writers thin a long line and keep its peaks.
  Stroke stroke = Stroke::line;
  std::vector<double> x;            ///< Empty to use the chart's.
  std::vector<double> low, high;    ///< A band around the line, or empty.
  std::vector<std::string> labels;  ///< A name for each dot, or empty.
  std::vector<Tone> tones;          ///< A colour for each bar, or empty.
};

/// With `x` alone an event or a size, with `y` alone a requirement or a limit, with both a chosen point.
struct Marker {
  std::string label;
  double x = no_value;
  double y = no_value;
};

struct Axis {
  std::string label;
  Unit unit = Unit::count;
  bool logarithmic = false;
};

struct Chart {
  std::string title;
  Axis x_axis, y_axis;
  std::vector<double> x;                ///< Ascending.
  std::vector<std::string> categories;  ///< In place of `x`, for bars.
  std::vector<Line> lines;
  std::vector<Marker> markers;
  std::string note;
  bool in_text = false;  ///< HTML draws every chart; text and Markdown draw one line of these, over `x`.

  [[nodiscard]] bool is_scatter() const {
    return std::ranges::all_of(lines, [](const Line& line) { return line.stroke == Stroke::dots; });
  }
};

/// A figure shown large, under the verdict.
struct Highlight {
  std::string label;
  Cell value;
  std::string detail;
};

/// Lines to copy, such as redis.conf lines.
struct Snippet {
  std::string title;
  std::vector<std::string> lines;
};

struct SettingLine {
  std::string name, value;
  std::string origin;  ///< "default", a flag, a preset or a file. Text and Markdown leave the defaults out.
};

/// What every command's result becomes, and every writer takes. People see the parts in this order; any may be empty.
struct Document {
  std::string title;     ///< "evictsim run: zipf"
  std::string subtitle;  ///< "redis-7.2, allkeys-lru, 4 GB, 2h, seed 1"
  std::string verdict;   ///< The answer, in a sentence or three.
  Tone tone = Tone::plain;
  std::vector<Highlight> highlights;
  std::vector<scenarios::Finding> findings;
  std::vector<Snippet> snippets;
  std::vector<Chart> charts;
  std::vector<Table> tables;
  std::vector<std::string> assumptions;
  std::vector<SettingLine> settings;
  std::string command;  ///< Reproduces the result.

  /// JSON is "format", these members, then "findings", "verdict", "assumptions" and "command" from above.
  Record data;
  /// The member of `data` that CSV writes unless asked for another: a list of records, or a record of records by
  /// name, or one record. Nested names are joined with dots. Empty for one row of all the plain members.
  std::string sheet;
  Duration unix_time_at_zero{};  ///< For OpenMetrics, which writes the grid named "series".
};

}  // namespace evictsim::reports
