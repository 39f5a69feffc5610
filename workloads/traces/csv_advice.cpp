#include "workloads/traces/csv_advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "sim/spelling.hpp"
#include "workloads/input_error.hpp"
#include "workloads/traces/cells.hpp"

namespace evictsim::workloads {
namespace {

constexpr std::size_t advice_rows = 2000;

bool is_column_name(std::string_view cell) {
  return std::ranges::any_of(
      column_names, [&](const ColumnNames& column) { return column.aliases.contains(' ' + bare_name(cell) + ' '); });
}

/// The rows under the separator that gives most of them the same number of cells, above one if it can.
std::vector<SampleRow> likeliest_rows(const TextSample& sample) {
  for (const char separator : csv_separators) {
    std::vector<SampleRow> rows = sample_rows(sample, separator, advice_rows);
    if (rows.empty()) continue;
    const std::size_t width = rows[rows.size() / 2].cells.size();
    const std::size_t others = std::erase_if(rows, [&](const SampleRow& row) { return row.cells.size() != width; });
    if (width > 1 && rows.size() > 2 * others) return rows;
  }
  return sample_rows(sample, csv_separators.front(), advice_rows);
}

/// Keys vary more than sizes and commands do, and unlike times they are not numbers that only rise.
std::size_t likeliest_key_place(std::span<const SampleRow> rows, const SampleRow& header = {}) {
  std::size_t best = 0;
  std::pair<bool, std::size_t> best_score;
  for (std::size_t place = 0; !rows.empty() && place < rows.front().cells.size(); ++place) {
    if (is_column_name(header.at(place))) continue;
    std::set<std::string_view> distinct;
    for (const SampleRow& row : rows) distinct.insert(row.at(place));
    const auto value_in = [place](const SampleRow& row) {
      const Decimal number = read_decimal(row.at(place), '.').value_or(Decimal{});
      return std::pair{number.whole, number.billionths};
    };
    const bool only_rises = is_number(rows.front().at(place)) && std::ranges::is_sorted(rows, {}, value_in);
    if (const std::pair score{!only_rises && distinct.size() > 1, distinct.size()}; score > best_score)
      best = place, best_score = score;
  }
  return best;
}

std::string advice_for_header(std::span<const SampleRow> rows) {
  const std::vector<std::string>& header = rows.front().cells;
  const auto slip =
      std::ranges::find_if(header, [](const auto& name) { return sim::is_slip_for(bare_name(name), "key"); });
  const std::size_t key =
      slip != header.end() ? slip - header.begin() : likeliest_key_place(rows.subspan(1), rows.front());
  const std::string title{rows.front().at(key)};  // Rows may be longer or shorter than the header.
  if (is_column_name(title)) return "the header has no key column; name it with --column key=NAME";
  const std::string name = bare_name(title).substr(0, 40);
  std::string flags = fmt::format("--column key={}", name.empty() ? std::to_string(key + 1) : name);
  const auto op = static_cast<std::size_t>(std::ranges::find(header, "op", bare_name) - header.begin());
  if (op < header.size() && rows.size() > 1 && !is_command(rows[1].at(op))) flags += " --column op=none";
  return fmt::format("the header has no key column; if column {} holds the keys, add {}", key + 1, flags);
}

}  // namespace

bool looks_like_json(std::string_view start) {
  const std::size_t text = start.find_first_not_of("[{ \t\r\n");
  return text < start.size() && start.find('{') < text && (start[text] == '"' || start[text] == '/');
}

void refuse_keyless_table(InputFile& file) {
  const std::vector<SampleRow> rows = likeliest_rows(TextSample{file});
  if (rows.empty()) throw InputError{file.name(), "holds no requests"};
  const std::vector<std::string>& first = rows.front().cells;
  if (std::ranges::contains(first, "key", bare_name) && std::cmp_greater(rows.front().line, max_rows_above_header))
    throw InputError{
        file.name(), rows.front().line,
        fmt::format("the header lies past the limit of {} rows; remove those above it", max_rows_above_header)};
  if (std::ranges::any_of(first, is_column_name) && std::ranges::none_of(first, is_data))
    throw InputError{file.name(), rows.front().line, advice_for_header(rows)};
  throw InputError{
      file.name(), rows.front().line,
      fmt::format("not MONITOR output, and no header in the first {1} rows has a key column; if column {0} "
                  "holds the keys, add --column key={0}",
                  likeliest_key_place(rows) + 1, max_rows_above_header)};
}

void refuse_misspelt_columns(const CsvLayout& layout, const SampleRow& first_row, const TraceInput& input) {
  for (const Column column : {Column::time, Column::size, Column::ttl}) {
    const std::string name{column_names[std::to_underlying(column)].name};
    if (layout.has(column) || input.options.columns.contains(name)) continue;
    for (std::size_t place = 0; place < layout.header.size(); ++place) {
      const std::string given = bare_name(layout.header[place]);
      const std::string_view cell = first_row.at(place);
      if (std::ranges::contains(layout.places, place) || !sim::is_slip_for(given, name)) continue;
      if (cell.empty() || is_number(cell))
        throw InputError{input.file.name(), layout.lines_before_rows,
                         fmt::format("unknown column \"{0}\"; did you mean \"{1}\"? Say which with --column {1}={0} or "
                                     "--column {1}=none",
                                     given, name)};
    }
  }
}

std::string unknown_op_cause(std::string_view op) {
  for (const std::string_view name : {"get", "set", "del", "expire", "setex", "setnx", "unlink", "exists", "persist"})
    if (sim::is_slip_for(sim::lower_case(op), name))
      return fmt::format("op is not a command; did you mean \"{}\"?", name);
  return "op is not a command such as get, set, del or expire; to take every row for a read, use --column op=none";
}

}  // namespace evictsim::workloads
