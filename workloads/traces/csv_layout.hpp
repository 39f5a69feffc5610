#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "workloads/traces/text_trace.hpp"

namespace evictsim::workloads {

enum class Column : std::uint8_t { time, op, key, size, ttl, key_size, db, type, elements, field_size, op_count, date };

struct ColumnNames {
  std::string_view name;
  std::string_view aliases;  ///< In lower case, without punctuation, the likeliest first, each between spaces.
};

/// By Column.
inline constexpr std::array<ColumnNames, 12> column_names{{
    {"time", " time timestamp ts optime datetime unixtime epoch clocktime "},
    {"op", " op operation command cmd "},
    {"key", " key keyname rediskey cachekey objid objectid "},
    {"size", " size valuesize objsize objectsize valuelength valuelen valsize payloadsize bytes "},
    {"ttl", " ttl timetolive expiresin maxage pttl expiresat expireat "},
    {"key_size", " keysize keylength keylen "},
    {"db", " db database "},
    {"type", " valuetype "},
    {"elements", " elements "},
    {"field_size", " fieldsize "},
    {"op_count", " opcount "},
    {"date", " date "},
}};

/// How one CSV file is written.
struct CsvLayout {
  static constexpr std::size_t absent = SIZE_MAX;

  [[nodiscard]] auto& place(this auto& self, Column column) { return self.places[std::to_underlying(column)]; }
  [[nodiscard]] bool has(Column column) const { return place(column) != absent; }
  [[nodiscard]] char decimal_mark(Column column) const { return decimal_marks[std::to_underlying(column)]; }

  CsvLayout() { places.fill(absent), decimal_marks.fill('.'); }

  char separator = ',';
  bool has_quotes = true;
  std::array<std::size_t, column_names.size()> places{};
  std::size_t width = 0;
  std::vector<std::string> header;  ///< Empty if the file has none.
  std::int64_t lines_before_rows = 0;
  std::vector<Column> guessed;  ///< Found by their cells.

  std::array<char, column_names.size()> decimal_marks{};  ///< Zero where the first rows do not tell.
  Duration time_unit = 1s;
  Duration ttl_unit = 1s;
  bool states_ttl_unit = false;  ///< By the header or a flag.
  bool has_deadlines = false;    ///< The ttl column says when, as "expires_at" does.
  std::int64_t size_unit = 1;
  bool has_dates = false;
  std::optional<Duration> clock_period;  ///< If the times are those of a clock: 23:59:58.
  DateOrder date_order = DateOrder::mdy;
};

/// Finds the header row, the separator and the columns. None if there is no key column.
[[nodiscard]] std::optional<CsvLayout> find_csv_layout(const TextSample& sample, const TraceOptions& options);

/// Works out from the first rows how numbers and times are spelled. Throws InputError if a column that the options
/// name is missing, or a spelling is ambiguous.
void settle_csv_layout(CsvLayout& layout, const TextSample& sample, const TraceInput& input);

}  // namespace evictsim::workloads
