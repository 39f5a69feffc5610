#include "workloads/traces/csv_guesses.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "workloads/input_error.hpp"
#include "workloads/traces/dates.hpp"

namespace evictsim::workloads {
namespace {

struct Course {
  std::size_t rises = 0;
  std::size_t falls = 0;
  std::optional<Duration> last;

  [[nodiscard]] bool is_one_way() const { return std::min(rises, falls) * 5 < std::max(rises, falls); }
  [[nodiscard]] bool is_by_calendar() const { return last >= earliest_unix_time && last < max_recorded_time; }
};

Course course_of(std::span<const SampleRow> rows, std::size_t place) {
  Course course;
  for (const SampleRow& row : rows) {
    const std::optional<Decimal> number = read_decimal(row.at(place), '.');
    const auto time = number ? number->times(unix_unit_of(*number)) : read_date(row.at(place));
    if (time && course.last && *time != *course.last) ++(*time > *course.last ? course.rises : course.falls);
    if (time) course.last = time;
  }
  return course;
}

/// An id can be as large as a Unix time, and a deadline rises as one does.
bool may_name_clock(std::string_view bare) {
  const auto has = [&](std::string_view word) { return bare.find(word) != std::string::npos; };
  return (has("time") || has("date") || has("when") || bare.ends_with("at") || bare.ends_with("ts")) && !has("exp");
}

}  // namespace

bool keeps_time(std::span<const SampleRow> rows, std::size_t place) {
  const Course course = course_of(rows, place);
  return course.last >= earliest_unix_time || course.is_one_way();
}

void guess_unnamed_columns(CsvLayout& layout, std::span<const SampleRow> rows, const TraceOptions& options) {
  const auto guess = [&](Column column, auto fits) {
    if (options.columns.contains(std::string{column_names[static_cast<std::size_t>(column)].name})) return;
    for (std::size_t place = 0; place < layout.header.size() && !layout.has(column); ++place)
      if (std::ranges::count(layout.places, place) == 0 && fits(place)) layout.place(column) = place;
  };
  guess(Column::op, [&](std::size_t place) {
    const auto holds = [place](auto is_wanted) {
      return [=](const SampleRow& row) { return is_wanted(row.at(place)); };
    };
    // A column of types can hold nothing but "set".
    return std::ranges::all_of(rows, holds(is_command)) &&
           std::ranges::any_of(rows, holds([](std::string_view cell) { return bare_name(cell) != "set"; }));
  });
  guess(Column::time, [&](std::size_t place) {
    const Course course = course_of(rows, place);
    const std::string name = bare_name(layout.header[place]);
    return course.is_one_way() && (course.is_by_calendar() ? may_name_clock(name) : name.starts_with("elapsed"));
  });
}

void refuse_unless_clock(const CsvLayout& layout, std::span<const SampleRow> rows, const TraceInput& input) {
  constexpr std::size_t telling_rows = 40;
  const std::size_t place = layout.place(Column::time);
  if (rows.size() < telling_rows || input.options.columns.contains("time")) return;
  if (course_of(rows, place).is_by_calendar()) return;
  const auto time_in = [place](const SampleRow& row) {
    return read_decimal(row.at(place), '.').value_or(Decimal{}).whole;
  };
  const auto [early_least, early_most] =
      std::ranges::minmax(rows.first(rows.size() / 4) | std::views::transform(time_in));
  const auto [late_least, late_most] = std::ranges::minmax(rows.last(rows.size() / 4) | std::views::transform(time_in));
  if (late_least < early_most && early_least < late_most)
    throw InputError{
        input.file.name(), rows.front().line,
        fmt::format("the time goes up and down, as a latency does; say which it is with --column time=none "
                    "or --column time={}",
                    place + 1)};
}

}  // namespace evictsim::workloads
