#include "workloads/traces/csv_spelling.hpp"

#include <algorithm>

#include "workloads/input_error.hpp"
#include "workloads/traces/dates.hpp"

namespace evictsim::workloads {
namespace {

/// The decimal mark that a column's own numbers show, or zero.
char decimal_mark_in(Column column, const CsvLayout& layout, std::span<const SampleRow> rows) {
  const bool holds_counts =
      column != Column::time && column != Column::ttl && (column != Column::size || layout.size_unit == 1);
  bool has_bare_number = false;
  char mark_if_thousands = 0;
  for (const SampleRow& row : rows) {
    const std::string_view cell = row.at(layout.place(column));
    if (!is_number(cell)) continue;
    const char shown = decimal_mark_shown(cell);
    if (shown != 0 && shown != '?') return shown;
    has_bare_number = has_bare_number || shown == 0;
    if (shown == 0) continue;
    const char other_mark = cell.contains(',') ? '.' : ',';
    if (holds_counts && !cell.ends_with("000")) return other_mark;
    if (cell.ends_with('0')) mark_if_thousands = other_mark;
  }
  // A program that pads 3.6 to 3.600 would pad 60 too. A person might not, in the usual kind of CSV.
  return has_bare_number && (holds_counts || layout.separator != ',') ? mark_if_thousands : '\0';
}

/// Columns can differ, as a spreadsheet formats those that it took for numbers and leaves the others.
void settle_decimal_marks(CsvLayout& layout, std::span<const SampleRow> rows) {
  for (std::size_t column = 0; column < column_names.size(); ++column)
    layout.decimal_marks[column] = decimal_mark_in(static_cast<Column>(column), layout, rows);
  char usual = layout.separator == ',' ? '.' : '\0';
  for (const Column column : {Column::time, Column::ttl, Column::size})
    if (layout.decimal_mark(column) != 0) usual = layout.decimal_mark(column);
  std::ranges::replace(layout.decimal_marks, '\0', usual);
}

/// A spreadsheet saves a long number as it shows it, 1.70001E+09, and then many are the same.
void refuse_rounded_numbers(const CsvLayout& layout, std::span<const SampleRow> rows, const InputFile& file) {
  constexpr std::size_t longest_mantissa = 7;
  // A program may write just the round ones of its exact numbers so, and does it in lower case.
  const auto is_short = [&](std::string_view cell, Column column) {
    const auto is_alike = [&](const SampleRow& row) {
      return row.at(layout.place(column)).find("e+") <= longest_mantissa;
    };
    return cell.find("E+") <= longest_mantissa ||
           (cell.find("e+") <= longest_mantissa && std::ranges::all_of(rows, is_alike));
  };
  for (const SampleRow& row : rows)
    for (const Column column : {Column::time, Column::key})
      if (const std::string_view cell = row.at(layout.place(column));
          is_short(cell, column) && read_decimal(cell, '.').value_or(Decimal{}).whole >= earliest_unix_time / 1s)
        throw InputError{
            file.name(), row.line,
            "a spreadsheet has rounded a time or a key, or a script has; write all the digits of its column"};
}

/// A count of days since 1900 that falls in these decades, with a time of day as its fraction.
bool may_be_spreadsheet_dates(std::span<const SampleRow> rows, std::size_t place) {
  const auto number_in = [place](const SampleRow& row) { return read_decimal(row.at(place), '.').value_or(Decimal{}); };
  const std::int64_t first = number_in(rows.front()).whole;
  const auto has_many_places = [](const Decimal& days) { return days.billionths % 100'000 != 0; };
  return first >= 40'000 && first < 55'000 && std::ranges::any_of(rows, has_many_places, number_in);
}

DateOrder find_date_order(const CsvLayout& layout, std::span<const SampleRow> rows, const InputFile& file) {
  std::int64_t ambiguous_line = 0;
  for (const SampleRow& row : rows)
    for (const Column column : {Column::date, Column::time, Column::ttl}) {
      if (column == Column::date && is_number(row.at(layout.place(Column::time)))) continue;
      const std::string_view cell = row.at(layout.place(column));
      const std::optional<Duration> day_first = read_date(cell, DateOrder::dmy);
      const std::optional<Duration> month_first = read_date(cell, DateOrder::mdy);
      const bool may_start_with_year = day_first && cell.find('-') == 2 && cell.find('-', 3) == 5 &&
                                       cell.find_first_of(" T") == 8 && read_date(cell, DateOrder::ymd);
      if (may_start_with_year)
        throw InputError{file.name(), row.line,
                         "the date may have its year first or last; say which with --date-order ymd, dmy or mdy"};
      if (day_first.has_value() != month_first.has_value()) return day_first ? DateOrder::dmy : DateOrder::mdy;
      if (day_first && cell.find('.') <= 2 && cell.find(':') > 2)
        return DateOrder::dmy;  // Nobody writes the month first with dots.
      if (day_first != month_first && ambiguous_line == 0) ambiguous_line = row.line;
    }
  if (ambiguous_line != 0)
    throw InputError{file.name(), ambiguous_line,
                     "the date may have its day or its month first; say which with --date-order dmy or mdy"};
  return DateOrder::mdy;
}

/// A spreadsheet saves a date as it shows it, which by default is without the seconds.
void refuse_whole_minutes(std::span<const SampleRow> rows, std::size_t place, const InputFile& file) {
  constexpr std::ptrdiff_t too_many_at_once = 20;
  const auto time_in = [place](const SampleRow& row) { return row.at(place); };
  const std::string_view middle = time_in(rows[rows.size() / 2]);
  if (std::ranges::count(middle, ':') == 1 && !clock_period(middle) &&
      std::ranges::count(rows, middle, time_in) >= too_many_at_once)
    throw InputError{file.name(), rows.front().line,
                     "the times have no seconds; save them with seconds, or use --column time=none with --rate"};
}

}  // namespace

void settle_csv_spelling(CsvLayout& layout, std::span<const SampleRow> rows, Duration time_unit,
                         const TraceInput& input) {
  const TraceOptions& options = input.options;
  settle_decimal_marks(layout, rows);
  if (options.decimal_mark) layout.decimal_marks.fill(*options.decimal_mark);
  refuse_rounded_numbers(layout, rows, input.file);
  if (rows.empty() || !layout.has(Column::time)) return;
  layout.date_order = options.date_order ? *options.date_order : find_date_order(layout, rows, input.file);

  const std::string_view first_time = rows.front().at(layout.place(Column::time));
  const std::optional<Decimal> first = read_decimal(first_time, layout.decimal_mark(Column::time));
  const bool is_compact_date = first_time.size() == 14 && first_time.starts_with("20") && read_date(first_time);
  if (!first || is_compact_date) {
    layout.has_dates = true;
    if (!layout.has(Column::date)) layout.clock_period = clock_period(first_time);
    if (lacks_year(first_time)) layout.clock_period = 365 * 24h;
    refuse_whole_minutes(rows, layout.place(Column::time), input.file);
    return;
  }
  time_unit = options.time_unit.value_or(time_unit);
  if (time_unit == 0s && may_be_spreadsheet_dates(rows, layout.place(Column::time)))
    throw InputError{input.file.name(), rows.front().line,
                     "the time may be seconds or a spreadsheet's date; say which with --time-unit s or days"};
  layout.time_unit = time_unit > 0s ? time_unit : unix_unit_of(*first);
  layout.has_dates = layout.time_unit == 24h;
}

}  // namespace evictsim::workloads
