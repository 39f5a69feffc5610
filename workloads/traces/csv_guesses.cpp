#include "workloads/traces/csv_guesses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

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

bool has_any(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [bare = bare_name(name)](auto word) { return bare.contains(word); });
}

bool holds_commands(std::string_view name, std::span<const SampleRow> rows, std::size_t place) {
  // A column of value types can hold nothing but "set".
  return has_any(name, {"op", "action", "method", "type", "verb", "event", "request", "kind"}) &&
         std::ranges::all_of(rows, [&](const SampleRow& row) { return is_command(row.at(place)); }) &&
         std::ranges::any_of(rows, [&](const SampleRow& row) { return bare_name(row.at(place)).starts_with("get"); });
}

/// An id can be as large as a Unix time, and a key's own dates can rise as a clock does.
bool holds_clock(std::string_view name, std::span<const SampleRow> rows, std::size_t place) {
  const Course course = course_of(rows, place);
  if (!course.is_one_way() || has_any(name, {"exp", "evict", "until", "update", "modif"})) return false;
  if (!course.is_by_calendar()) return has_any(name, {"elapsed"});
  return has_any(name, {"time", "date", "when"}) || ends_with_word(name, "at") || ends_with_word(name, "ts");
}

bool holds_counts(std::span<const SampleRow> rows, std::size_t place) {
  return std::ranges::all_of(rows, [&](const SampleRow& row) {
    const std::string_view cell = row.at(place);
    return cell.find_first_not_of("0123456789", cell.starts_with('-') ? 1 : 0) == std::string_view::npos;
  });
}

}  // namespace

bool keeps_time(std::span<const SampleRow> rows, std::size_t place) {
  const Course course = course_of(rows, place);
  return course.last >= earliest_unix_time || course.is_one_way();
}

void guess_unnamed_columns(CsvLayout& layout, std::span<const SampleRow> rows, const TraceOptions& options) {
  const auto guess = [&](Column column, auto fits) {
    if (options.columns.contains(std::string{column_names[std::to_underlying(column)].name})) return;
    for (std::size_t place = 0; place < layout.header.size() && !layout.has(column); ++place) {
      if (std::ranges::contains(layout.places, place) || !fits(layout.header[place], rows, place)) continue;
      layout.place(column) = place;
      layout.guessed.push_back(column);
    }
  };
  guess(Column::op, holds_commands);
  if (!options.rate) guess(Column::time, holds_clock);
  guess(Column::size, [](std::string_view name, auto some, std::size_t place) {
    return bare_name(name) == "length" && holds_counts(some, place);
  });
  guess(Column::ttl, [](std::string_view name, auto some, std::size_t place) {
    const bool names_ttl =
        bare_name(name) == "ex" || (has_any(name, {"expir", "exptime"}) && !has_any(name, {"expired"}));
    return names_ttl && holds_counts(some, place) &&
           std::ranges::any_of(some, [&](const SampleRow& row) { return row.at(place).size() > 1; });  // Not a flag.
  });
}

void refuse_unless_clock(const CsvLayout& layout, std::span<const SampleRow> rows, const TraceInput& input) {
  constexpr std::size_t telling_rows = 40;
  const std::size_t place = layout.place(Column::time);
  if (rows.size() < telling_rows || input.options.columns.contains("time")) return;
  if (course_of(rows, place).is_by_calendar()) return;
  const auto quartiles = [place](std::span<const SampleRow> some) {
    std::vector<std::int64_t> times;
    for (const SampleRow& row : some) times.push_back(read_decimal(row.at(place), '.').value_or(Decimal{}).whole);
    std::ranges::sort(times);
    return std::array{times[times.size() / 4], times[times.size() / 2], times[times.size() * 3 / 4]};
  };
  const auto early = quartiles(rows.first(rows.size() / 4));
  const auto late = quartiles(rows.last(rows.size() / 4));
  if (4 * std::abs(late[1] - early[1]) < (early[2] - early[0]) + (late[2] - late[0]))
    throw InputError{
        input.file.name(), rows.front().line,
        fmt::format("the time goes up and down, as a latency does; say which it is with --column time=none "
                    "or --column time={}",
                    place + 1)};
}

}  // namespace evictsim::workloads
