#include "workloads/traces/csv_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "sim/spelling.hpp"
#include "workloads/quantities.hpp"
#include "workloads/request_names.hpp"
#include "workloads/traces/cells.hpp"
#include "workloads/traces/commands.hpp"
#include "workloads/traces/csv_advice.hpp"
#include "workloads/traces/csv_splitter.hpp"
#include "workloads/traces/dates.hpp"
#include "workloads/traces/twitter_layout.hpp"

namespace evictsim::workloads {
namespace {

constexpr std::int64_t max_op_count = 1'000'000;
constexpr RecordedCommand plain_get{.name = "get", .syntax = Syntax::key};
constexpr RecordedCommand plain_expire{.name = "expire", .syntax = Syntax::time, .command = sim::Command::expire};

/// How databases and scripts export an empty cell.
bool is_null(std::string_view cell) {
  const std::string word = sim::lower_case(cell);
  return std::ranges::contains(
      std::array{"null", "none", "nil", "(nil)", "nan", "na", "n/a", "<na>", "nat", "-", "\\n"}, word);
}

/// How they export a deadline that never comes: a word, or a date in a year that is none.
bool is_endless(std::string_view cell) {
  const std::string word = sim::lower_case(cell);
  const bool starts_with_year = word.find_first_not_of("0123456789") == 4 && word[4] == '-';
  return word == "never" || word == "infinity" || (starts_with_year && (word < "1971" || word >= "2100"));
}

/// Each step returns false once it has set the chunk's fault.
class CsvRows {
 public:
  CsvRows(const CsvLayout& layout, Dialect dialect, const TraceOptions& options, TextChunk& chunk)
      : layout_{layout},
        dialect_{dialect},
        options_{options},
        chunk_{chunk},
        splitter_{chunk.text(), layout.separator, layout.has_quotes},
        has_rare_columns_{std::any_of(&layout.places[std::to_underlying(Column::key_size)], layout.places.end() - 1,
                                      [](std::size_t place) { return place != CsvLayout::absent; })},
        has_bare_keys_{layout.place(Column::key) == 0 && !layout.has(Column::time) && !layout.has(Column::op)} {}

  void parse() {
    for (; !splitter_.is_done(); chunk_.lines = splitter_.lines) {
      width_ = splitter_.split_row();
      if (has_bare_keys_ && may_be_decoration() && is_decoration()) continue;
      if (read_row()) [[likely]]
        continue;
      if (!is_decoration()) return;
      chunk_.fault.clear();
    }
    if (unsized_writes_ > 0) chunk_.tallies["unsized"] = unsized_writes_;
  }

 private:
  [[nodiscard]] std::string_view cell(Column column) const { return splitter_.cells[layout_.place(column)]; }

  /// Numbers and keys are loaded eight bytes at a time, so even an empty one must lie in the chunk.
  [[nodiscard]] std::string_view no_text() const { return {chunk_.text().data(), 0}; }

  [[gnu::cold]] bool fail(std::string_view cause) {
    chunk_.fault = cause;
    return false;
  }

  bool read_row() {
    if (width_ != layout_.width && !mend_width()) return false;
    Duration time{};
    if (layout_.has(Column::time) && !read_time(time)) return false;
    const RecordedCommand* op = layout_.has(Column::op) ? find_command(cell(Column::op)) : &plain_get;
    if (op == nullptr) return fail(unknown_op_cause(cell(Column::op)));
    if (op->syntax == Syntax::none) return true;
    if (op->syntax == Syntax::flush) return add(no_text(), time, *op, 0, std::nullopt);
    const std::string_view key = cell(Column::key);
    if (key.empty() || key.size() > sim::max_key_bytes)
      return fail(key.empty() ? "the key is empty"
                              : fmt::format("the key is longer than the limit of {} bytes", sim::max_key_bytes));
    std::int64_t size = -1;
    if (layout_.has(Column::size) && !read_size(size)) return false;
    std::optional<Duration> ttl;
    if (layout_.has(Column::ttl) && !cell(Column::ttl).empty() && !read_ttl(*op, time, ttl)) return false;
    if (op->command == sim::Command::expire && !ttl) return fail("expire needs a ttl");
    if (op->syntax >= Syntax::get_set && op->syntax != Syntax::time) [[unlikely]]
      return add_compound(key, time, *op, size, ttl);
    return add(key, time, *op, size, ttl);
  }

  /// Some commands are two requests, and some need more than a row can say.
  [[gnu::noinline]] bool add_compound(std::string_view key, Duration time, const RecordedCommand& op, std::int64_t size,
                                      std::optional<Duration> ttl) {
    if (op.syntax == Syntax::rename || op.syntax == Syntax::copy)
      return fail(fmt::format("{} has two keys, and a row has one; write it as a set of the new key", op.name));
    const bool reads_first = op.syntax == Syntax::get_set || op.syntax == Syntax::get_del;
    const bool expires_after = op.syntax == Syntax::get_expire && ttl.value_or(0s) != 0s;
    if ((reads_first || expires_after) && layout_.has(Column::op_count) && !cell(Column::op_count).empty() &&
        cell(Column::op_count) != "1")
      return fail(fmt::format("{} is two requests, which op_count cannot repeat; write a row for each", op.name));
    if (reads_first || expires_after) chunk_.pairs.push_back(static_cast<std::uint32_t>(chunk_.requests.size()));
    if (reads_first && !add(key, time, plain_get, 0, std::nullopt)) return false;
    if (!add(key, time, op, size, ttl)) return false;
    return !expires_after || add(key, time, plain_expire, 0, ttl);
  }

  [[gnu::always_inline]] bool add(std::string_view key, Duration time, const RecordedCommand& op, std::int64_t size,
                                  std::optional<Duration> ttl) {
    sim::Request& request = chunk_.add(key, Instant{time});
    request.command = op.command;
    request.condition = op.condition;
    request.keep_ttl = op.keeps_ttl;
    request.value.type = op.type;
    request.ttl = ttl.value_or(Duration{});
    const bool is_read = op.command == sim::Command::get;
    if (size < 0) {
      // With a size column, a get that has none is a read that nobody refills.
      const bool takes_default = !is_read || (!layout_.has(Column::size) && options_.pair_fills != true);
      size = takes_default || options_.value_bytes ? options_.value_bytes.value_or(default_value_bytes) : 0;
      unsized_writes_ += op.command == sim::Command::set ? 1 : 0;
    }
    request.value.value_bytes = static_cast<std::uint32_t>(size);
    request.fill = is_read && size > 0;
    if (options_.ttl && !ttl && (request.fill || op.command == sim::Command::set)) request.ttl = *options_.ttl;
    if (options_.key_bytes) request.key_bytes = *options_.key_bytes;
    if (op.command > sim::Command::set && op.command < sim::Command::del) [[unlikely]]
      adjust_change(request);
    return !has_rare_columns_ || read_rare_columns(request);
  }

  void adjust_change(sim::Request& request) const {
    if (dialect_ == Dialect::twitter) request.condition = sim::Condition::if_present;  // As memcached has it.
    if (request.value.type == sim::ValueType::small_integer) request.value.value_bytes = 1;
    if (request.command == sim::Command::trim && !layout_.has(Column::elements)) request.value.elements = UINT32_MAX;
  }

  bool read_rare_columns(sim::Request& request) {
    const auto read = [this]<class Field>(Column column, std::int64_t max, Field& field) {
      std::int64_t number = field;
      const bool is_valid = !layout_.has(column) || read_count(column, max, number);
      field = static_cast<Field>(number);
      return is_valid;
    };
    std::uint32_t repeats = 1;
    if (!read(Column::key_size, sim::max_key_bytes, request.key_bytes) ||
        !read(Column::db, sim::max_databases - 1, request.database) ||
        !read(Column::elements, UINT32_MAX, request.value.elements) ||
        !read(Column::field_size, UINT8_MAX, request.value.field_bytes) ||
        !read(Column::op_count, max_op_count, repeats))
      return false;
    if (layout_.has(Column::op_count)) chunk_.repeats.push_back(std::max(repeats, 1U));
    if (!layout_.has(Column::type) || cell(Column::type).empty()) return true;
    const auto* type = std::ranges::find(value_type_names, sim::lower_case(cell(Column::type)));
    if (type == value_type_names.end())
      return fail(
          "value_type is not one of string, integer, small_integer, hash, list, set, integer_set and sorted_set");
    request.value.type = static_cast<sim::ValueType>(type - value_type_names.begin());
    return true;
  }

  bool read_time(Duration& time) {
    Decimal number;
    if (!layout_.has_dates && read_plain_decimal(cell(Column::time), layout_.decimal_mark(Column::time), number))
        [[likely]] {
      time = number.times(layout_.time_unit);
      if (time < max_recorded_time) return true;
    }
    return read_unusual_time(time);
  }

  [[gnu::noinline]] bool read_unusual_time(Duration& time) {
    const std::string_view text = cell(Column::time);
    std::optional<Duration> read;
    if (!check_mark(Column::time)) return false;
    if (!layout_.has_dates) {
      if (!text.contains(':')) read = read_span(Column::time, layout_.time_unit);
    } else if (layout_.time_unit == 24h) {
      if (const auto days = read_decimal(text, layout_.decimal_mark(Column::time))) read = from_spreadsheet_days(*days);
    } else if (layout_.has(Column::date) && text.find(':') <= 2) {
      read = read_date(fmt::format("{} {}", cell(Column::date), text), layout_.date_order);
    } else {
      read = read_date(text, layout_.date_order);
      if (!read && text.find_first_of("-/:") == std::string_view::npos && text.ends_with('s'))
        read = read_span(Column::time, 1s);
    }
    if (!read && (text.contains(" CST") || text.contains(" IST")))
      return fail(
          "the time's zone has that name in several countries; write its offset, such as +08:00, or leave it out");
    if (!read)
      return fail(
          "time is neither a number of seconds, such as 12.5, nor a date, such as 2024-01-31T10:00:00, in the spelling "
          "of the rest");
    time = *read;
    return std::chrono::abs(time) < max_recorded_time ||
           fail("time is after the year 2100; if it is not in seconds, use --time-unit");
  }

  bool read_ttl(const RecordedCommand& op, Duration now, std::optional<Duration>& ttl) {
    Decimal number;
    const bool is_plain = read_plain_decimal(cell(Column::ttl), layout_.decimal_mark(Column::ttl), number);
    if (!is_plain && !check_mark(Column::ttl)) return false;
    Duration unit = layout_.ttl_unit;
    if (op.in_milliseconds && !layout_.has_deadlines) [[unlikely]] {
      if (op.is_deadline || options_.ttl_unit == 0s)
        unit = 1ms;
      else if (is_plain && !layout_.states_ttl_unit)
        return fail("this command's ttl may be milliseconds or seconds; say which with --ttl-unit command or s");
    }
    ttl = is_plain ? number.times(unit) : read_span(Column::ttl, unit);
    if (op.is_deadline || layout_.has_deadlines || !ttl || *ttl >= earliest_unix_time) [[unlikely]] {
      if (!ttl && (is_null(cell(Column::ttl)) || is_endless(cell(Column::ttl)))) return true;
      if (!read_deadline(op, now, ttl)) return false;
    }
    if (*ttl < 0s && op.command != sim::Command::expire) {
      if (*ttl != -layout_.ttl_unit && *ttl != -2 * layout_.ttl_unit)
        return fail("ttl is negative; leave it empty for none");
      ttl = 0s;  // The TTL command answers -1 if there is none, and -2 if there is no key.
    }
    ttl = std::clamp(*ttl, Duration{}, max_recorded_ttl);
    return true;
  }

  /// EXPIREAT gives a Unix time, as it does to the server. So may any row, as for memcached, or it may give a date.
  [[gnu::noinline]] bool read_deadline(const RecordedCommand& op, Duration now, std::optional<Duration>& ttl) {
    const std::string_view text = cell(Column::ttl);
    const std::optional<Decimal> number = read_decimal(text, layout_.decimal_mark(Column::ttl));
    const bool is_date = !ttl;
    if (is_date) ttl = read_date(text, layout_.date_order);
    if (!ttl) return fail("ttl is not a number of seconds, such as 10; leave it empty for none");
    const Duration deadline = number && *ttl >= earliest_unix_time ? number->times(unix_unit_of(*number)) : *ttl;
    // Decades that end long before the row are a way of saying "never".
    const bool is_never =
        layout_.has_deadlines ? deadline <= 0s : now < earliest_unix_time || deadline < now - 30 * 24h;
    if (is_never && !op.is_deadline && !is_date) return true;
    if (!layout_.has(Column::time)) return fail("a deadline needs a time column; use expire with the seconds left");
    if (now < earliest_unix_time && deadline >= earliest_unix_time)
      return fail(
          "ttl is a deadline by the calendar, and the time is not; give dates or Unix times, or --column ttl=none");
    const Duration least = op.command == sim::Command::expire ? 0ms : 1ms;  // For a write, zero would mean none.
    ttl = std::max(std::clamp(deadline, Duration{}, max_recorded_time) - now, least);
    return true;
  }

  [[gnu::noinline]] bool check_mark(Column column) {
    return layout_.decimal_mark(column) != 0 || decimal_mark_shown(cell(column)) != '?' ||
           fail(
               "a number's comma or point may mark decimals or thousands; say which marks decimals with --decimal-mark "
               "comma or point");
  }

  [[gnu::noinline, nodiscard]] std::optional<Duration> read_span(Column column, Duration unit) const {
    const std::string_view text = cell(column);
    if (const std::optional<Decimal> number = read_decimal(text, layout_.decimal_mark(column)))
      return number->times(unit);
    // Before a clock's "01:00:00" may come "2 days ".
    const std::size_t clock = std::ranges::count(text, ':') == 2 ? text.rfind(' ') + 1 : text.size();
    try {
      const Duration days = clock > 0 ? parse_duration(text.substr(0, clock)) : 0s;
      if (clock == text.size()) return text.empty() ? std::nullopt : std::optional{days};
      const auto rest = clock_period(text.substr(clock)) ? read_date(text.substr(clock)) : std::nullopt;
      return rest ? std::optional{days + *rest} : std::nullopt;
    } catch (const std::invalid_argument&) {
      return std::nullopt;
    }
  }

  bool read_size(std::int64_t& size) {
    if (layout_.size_unit == 1) [[likely]]
      return read_count(Column::size, sim::max_value_bytes, size);
    if (cell(Column::size).empty() || is_null(cell(Column::size))) return true;
    const Decimal units = read_decimal(cell(Column::size), layout_.decimal_mark(Column::size)).value_or(Decimal{-1});
    const double bytes = (static_cast<double>(units.whole) + 1e-9 * static_cast<double>(units.billionths)) *
                         static_cast<double>(layout_.size_unit);
    if (bytes < 0 || bytes > sim::max_value_bytes)
      return fail("size is not a number of its column's unit, up to 512 MB");
    size = std::llround(bytes);
    return check_mark(Column::size);
  }

  /// Leaves `count` alone if the cell is empty.
  bool read_count(Column column, std::int64_t max, std::int64_t& count) {
    const std::string_view text = cell(column);
    if (text.empty()) return true;
    const char* end = text.data();
    std::int64_t digits = 0;
    take_digits(end, digits);
    if (end != text.end() || digits > max) return read_unusual_count(column, max, count);
    return count = digits, true;
  }

  [[gnu::noinline]] bool read_unusual_count(Column column, std::int64_t max, std::int64_t& count) {
    if (is_null(cell(column))) return true;
    const bool must_be_thousands = decimal_mark_shown(cell(column)) == '?' && !cell(column).ends_with("000");
    if (!must_be_thousands && !check_mark(column)) return false;
    std::optional<Decimal> number = read_decimal(cell(column), must_be_thousands ? '\0' : layout_.decimal_mark(column));
    try {
      if (!number) number = Decimal{.whole = parse_size(cell(column)).count};
    } catch (const std::invalid_argument&) {
      number.reset();
    }
    if (!number || number->billionths != 0 || number->whole < 0 || number->whole > max)
      return fail(
          fmt::format("{} is not a whole number from 0 to {}", column_names[std::to_underlying(column)].name, max));
    count = number->whole;
    return true;
  }

  /// Accepts a row of another width where its meaning is plain.
  [[gnu::noinline]] bool mend_width() {
    auto& cells = splitter_.cells;
    if (width_ == 0) return fail("a quoted cell is never closed, or text follows its closing quote");
    if (width_ > max_csv_columns) return fail(fmt::format("the row has more than {} cells", max_csv_columns));
    if (width_ > layout_.width && dialect_ == Dialect::twitter) {  // Its keys may hold commas.
      while (width_ > twitter_width && cells[width_ - 1].empty()) --width_;
      const std::size_t extra = width_ - layout_.width;
      cells[1] = {cells[1].begin(), cells[1 + extra].end()};
      if (extra > 0) std::copy_n(&cells[2 + extra], twitter_width - 2, &cells[2]);
      return true;
    }
    if (width_ > layout_.width) {
      return std::all_of(&cells[layout_.width], &cells[width_], [](std::string_view text) { return text.empty(); }) ||
             fail(fmt::format("the row has {} cells, not {}; quote any cell that holds the separator", width_,
                              layout_.width));
    }
    if (chunk_.is_cut && splitter_.is_done()) return fail("the file ends in the middle of a row");
    std::fill(&cells[width_], &cells[layout_.width], no_text());
    const RecordedCommand* op = layout_.has(Column::op) ? find_command(cell(Column::op)) : &plain_get;
    const bool needs_size = op == nullptr || op->command == sim::Command::get || op->command == sim::Command::set;
    const auto is_there = [this](Column column) { return !layout_.has(column) || layout_.place(column) < width_; };
    return (dialect_ == Dialect::own && is_there(Column::key) && (!needs_size || is_there(Column::size))) ||
           fail(fmt::format("the row has {} cells, not {}; an empty cell still needs its separator", width_,
                            layout_.width));
  }

  /// A row that is not meant as a request: empty, a comment, the header again, or a spreadsheet's totals.
  [[nodiscard]] bool is_decoration() const {
    const auto cells = std::span{splitter_.cells}.first(std::min(width_, max_csv_columns));
    if (cells.empty()) return false;
    return is_remark(cells[0], cells.size() > 1 ? cells[1] : "") ||
           std::ranges::all_of(cells, &std::string_view::empty) || std::ranges::equal(cells, layout_.header);
  }

  /// A key can start with "#", or be "total".
  [[nodiscard]] bool may_be_decoration() const {
    const std::string_view first = splitter_.cells[0];
    if (first.starts_with('#')) return first.starts_with("# ");
    return first.empty() || std::isalnum(static_cast<unsigned char>(first[0])) == 0 ||
           (first == "Total" && chunk_.is_last && splitter_.is_done()) ||
           (!layout_.header.empty() && first == layout_.header[0]);
  }

  const CsvLayout& layout_;
  Dialect dialect_;
  const TraceOptions& options_;
  TextChunk& chunk_;
  CsvSplitter splitter_;
  bool has_rare_columns_;
  bool has_bare_keys_;  // Then nearly any text reads as a request.
  std::size_t width_ = 0;
  std::int64_t unsized_writes_ = 0;
};

}  // namespace

void parse_csv_rows(const CsvLayout& layout, Dialect dialect, const TraceOptions& options, TextChunk& chunk) {
  CsvRows{layout, dialect, options, chunk}.parse();
}

}  // namespace evictsim::workloads
