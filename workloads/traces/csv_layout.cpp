#include "workloads/traces/csv_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "sim/spelling.hpp"
#include "workloads/input_error.hpp"
#include "workloads/plain_numbers.hpp"
#include "workloads/quantities.hpp"
#include "workloads/traces/cells.hpp"
#include "workloads/traces/csv_advice.hpp"
#include "workloads/traces/csv_guesses.hpp"
#include "workloads/traces/csv_sample.hpp"
#include "workloads/traces/csv_spelling.hpp"
#include "workloads/traces/csv_splitter.hpp"
#include "workloads/traces/dates.hpp"

namespace evictsim::workloads {
namespace {

constexpr std::size_t rows_that_show_spelling = 500;

/// What may follow a column's name.
struct UnitSuffix {
  std::string_view text;
  Duration time{};
  std::int64_t bytes = 1;
};
const std::vector<UnitSuffix>& unit_suffixes() {
  static const auto all = [] {
    std::vector<UnitSuffix> suffixes{{""},
                                     {"utc"},
                                     {"bytes"},
                                     {"b"},
                                     {"kb", 0s, 1 << 10},
                                     {"kib", 0s, 1 << 10},
                                     {"mb", 0s, 1 << 20},
                                     {"mib", 0s, 1 << 20}};
    for (const TimeUnit& unit : time_units)
      for (const std::string_view name : unit.names)
        if (!name.empty()) suffixes.push_back({name, unit.length});
    return suffixes;
  }();
  return all;
}

/// How well a header name fits a column, the lower the better, and the unit that it carries.
struct NameFit {
  std::size_t rank = SIZE_MAX;
  UnitSuffix unit;
};

NameFit fit_of(std::string_view name, std::string_view aliases) {
  const std::string bare = bare_name(name);
  for (const UnitSuffix& suffix : unit_suffixes()) {
    if (!bare.ends_with(suffix.text)) continue;
    const bool suits_times = aliases.starts_with(" time ") || aliases.starts_with(" ttl ");
    if (suffix.time > 0s && suffix.text != "s" && !suits_times) continue;  // size_min is a minimum, and keys a plural.
    if (suffix.time > 1s && suffix.text.size() == 1 && !ends_with_word(name, suffix.text)) continue;  // As in "timed".
    std::string stem = bare.substr(0, bare.size() - suffix.text.size());
    // As in size_in_bytes.
    if (!suffix.text.empty() && stem.size() > 4 && stem.ends_with("in") && stem != "expiresin")
      stem.resize(stem.size() - 2);
    if (suffix.text == "bytes" && (stem == "key" || stem == "value")) stem += "size";
    if (const std::size_t rank = aliases.find(' ' + stem + ' '); rank != std::string_view::npos)
      return {.rank = rank * 2 + (suffix.text.empty() ? 0 : 1), .unit = suffix};
  }
  return {};
}

std::optional<std::size_t> numbered_place(std::string_view text) {
  const std::size_t number = plain_number<std::size_t>(text).value_or(0);
  return number >= 1 && number <= max_csv_columns ? std::optional{number - 1} : std::nullopt;
}

/// Takes the row for the header, and counts the columns that it names.
std::size_t place_columns(CsvLayout& layout, const SampleRow& row, const TraceOptions& options) {
  std::size_t named = 0;
  for (const auto& [column, wanted] : options.columns) {
    std::size_t& place =
        layout.places[std::ranges::find(column_names, column, &ColumnNames::name) - column_names.begin()];
    const auto found = std::ranges::find(row.cells, bare_name(wanted), bare_name);
    if (const std::optional<std::size_t> number = numbered_place(wanted)) {
      if (*number < row.cells.size()) place = *number;
    } else if (found != row.cells.end()) {
      place = found - row.cells.begin();
      ++named;
    }
  }
  for (std::size_t column = 0; column < column_names.size(); ++column) {
    if (options.columns.contains(std::string{column_names[column].name})) continue;
    std::size_t best = SIZE_MAX;
    for (std::size_t place = 0; place < row.cells.size(); ++place) {
      const std::size_t rank = fit_of(row.cells[place], column_names[column].aliases).rank;
      if (rank < best && !std::ranges::contains(layout.places, place)) best = rank, layout.places[column] = place;
    }
    named += best != SIZE_MAX ? 1 : 0;
  }
  if (!layout.has(Column::time)) std::swap(layout.place(Column::time), layout.place(Column::date));
  return named;
}

bool names_deadlines(std::string_view name) {
  const std::string bare = bare_name(name);
  return ends_with_word(name, "at") || bare.starts_with("expiresat") || bare.starts_with("expireat");
}

/// The unit that a header name ends with, or that a row of units gives.
UnitSuffix stated_unit(std::string_view name, std::string_view unit_cell, std::string_view aliases) {
  for (const UnitSuffix& suffix : unit_suffixes()) {
    if (!suffix.text.empty() && (ends_with_word(name, suffix.text) || bare_name(unit_cell) == suffix.text))
      return suffix;
  }
  if (std::ranges::contains(std::array{"pttl", "px", "pexpire"}, bare_name(name))) return {.time = 1ms};
  return fit_of(name, aliases).unit;
}

/// A column called "time_ms" may be how long each request took, beside another that says when.
void choose_clock(CsvLayout& layout, std::span<const SampleRow> rows) {
  if (!layout.has(Column::time) || keeps_time(rows, layout.place(Column::time))) return;
  for (std::size_t place = 0; place < layout.header.size(); ++place) {
    const bool is_date = place == layout.place(Column::date);
    const bool fits = is_date ? rows.front().at(place).contains(':')
                              : fit_of(layout.header[place], column_names.front().aliases).rank != SIZE_MAX;
    if (!fits || !keeps_time(rows, place)) continue;
    layout.place(Column::time) = place;
    if (is_date) layout.place(Column::date) = CsvLayout::absent;
    return;
  }
}

/// A second row of the header, with units or a database's types.
bool describes_columns(const SampleRow& row, const CsvLayout& layout) {
  const std::string_view key = row.at(layout.place(Column::key));
  if (key.empty()) return std::ranges::none_of(row.cells, has_digit);
  return (key == "String" || key.ends_with("(String)")) && row.cells.size() > 1 &&
         std::ranges::none_of(row.cells, is_data);
}

void check_columns(const CsvLayout& layout, const TraceInput& input) {
  for (std::size_t column = 0; column < column_names.size(); ++column) {
    const std::string name{column_names[column].name};
    const std::size_t place = layout.places[column];
    if (const auto wanted = input.options.columns.find(name); wanted != input.options.columns.end()) {
      if (place == CsvLayout::absent && wanted->second != "none" && name != "date")
        throw InputError{input.file.name(), std::max<std::int64_t>(layout.lines_before_rows, 1),
                         fmt::format("there is no column \"{}\", which --column names", wanted->second)};
    } else if (place < layout.header.size() &&
               std::ranges::count(layout.header, bare_name(layout.header[place]), bare_name) > 1) {
      throw InputError{input.file.name(), layout.lines_before_rows,
                       fmt::format("two columns are named {0}; choose one with --column {0}=NUMBER", name)};
    }
  }
}

}  // namespace

std::optional<CsvLayout> find_csv_layout(const TextSample& sample, const TraceOptions& options) {
  std::optional<CsvLayout> best;
  std::pair<std::size_t, std::size_t> best_score;
  for (const char separator : csv_separators) {
    if (separator == ' ' && best && (best->width > 1 || !best->header.empty())) break;
    bool is_first = true;
    for (const SampleRow& row : sample_rows(sample, separator, max_rows_above_header)) {
      CsvLayout layout;
      layout.separator = separator;
      layout.width = row.cells.size();
      const std::size_t named = place_columns(layout, row, options);
      if (!layout.has(Column::key)) continue;
      const bool has_data = std::ranges::any_of(row.cells, is_data);
      const bool lacks_numbers = std::ranges::any_of(std::array{Column::time, Column::size}, [&](Column column) {
        return !row.at(layout.place(column)).empty() && !has_digit(row.at(layout.place(column)));
      });
      const auto key_option = options.columns.find("key");
      const bool is_numbered = key_option != options.columns.end() && numbered_place(key_option->second);
      const bool is_header =
          !has_data && (named > 0 || lacks_numbers || bare_name(row.at(layout.place(Column::key))) == "key");
      // A title can hold the word "key" too, and so can a row of data.
      if (!is_header && (!is_numbered || !is_first || named > 0)) continue;
      if (separator == ' ' && (named < 2 || named < layout.width) && !is_numbered) continue;
      is_first = false;
      layout.lines_before_rows = is_header ? row.last_line : row.line - 1;
      if (is_header) layout.header = row.cells;
      const std::pair score{named + (is_header ? 1 : 0), is_header ? 0 : layout.width};
      if (!best || score > best_score) best = layout, best_score = score;
    }
  }
  return best;
}

void settle_csv_layout(CsvLayout& layout, const TextSample& sample, const TraceInput& input) {
  check_columns(layout, input);
  std::vector<SampleRow> rows = sample_rows(sample, layout.separator, rows_that_show_spelling, layout.has_quotes);
  std::erase_if(rows, [&](const SampleRow& row) {
    return row.line <= layout.lines_before_rows || is_remark(row.cells[0], row.at(1));
  });

  if (!rows.empty()) refuse_misspelt_columns(layout, rows.front(), input);

  SampleRow units;
  if (!rows.empty() && describes_columns(rows[0], layout)) {
    units = rows[0];
    layout.lines_before_rows = units.last_line;
    rows.erase(rows.begin());
  }
  if (!rows.empty() && !input.options.columns.contains("time")) choose_clock(layout, rows);
  if (!rows.empty()) guess_unnamed_columns(layout, rows, input.options);
  const auto unit_of = [&](Column column) {
    const std::size_t place = layout.place(column);
    return place < layout.header.size()
               ? stated_unit(layout.header[place], units.at(place), column_names[std::to_underlying(column)].aliases)
               : UnitSuffix{};
  };
  const Duration ttl_unit = input.options.ttl_unit.value_or(unit_of(Column::ttl).time);
  layout.states_ttl_unit = ttl_unit > 0s;
  if (layout.states_ttl_unit) layout.ttl_unit = ttl_unit;
  if (const std::size_t place = layout.place(Column::ttl); place < layout.header.size())
    layout.has_deadlines = names_deadlines(layout.header[place]);
  if (const Duration unit = unit_of(Column::time).time; unit > 0s && unit < 1s)
    refuse_unless_clock(layout, rows, input);
  layout.size_unit = unit_of(Column::size).bytes;
  settle_csv_spelling(layout, rows, unit_of(Column::time).time, input);
}

}  // namespace evictsim::workloads
