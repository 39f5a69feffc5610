#include "workloads/traces/twitter_layout.hpp"

#include <algorithm>

#include "workloads/traces/csv_sample.hpp"

namespace evictsim::workloads {
namespace {

bool is_twitter_row(const SampleRow& row) {
  std::size_t width = row.cells.size();
  while (width > twitter_width && row.cells[width - 1].empty()) --width;
  return width >= twitter_width && is_number(row.cells[0]) && is_number(row.cells[width - 5]) &&
         is_number(row.cells[width - 4]) && is_command(row.cells[width - 2]) && is_number(row.cells[width - 1]);
}

}  // namespace

std::optional<CsvLayout> find_twitter_layout(const TextSample& sample) {
  for (const char separator : std::string_view{",;\t"}) {
    // As published, a key may hold any quotes and commas. Another program may have saved the file since.
    for (const bool has_quotes : {false, true}) {
      const std::vector<SampleRow> rows = sample_rows(sample, separator, max_rows_above_header, has_quotes);
      const auto first = std::ranges::find_if(rows, is_twitter_row);
      if (first == rows.end()) continue;
      CsvLayout layout = twitter_layout();
      layout.separator = separator;
      layout.has_quotes = has_quotes;
      // What lies above is a title or a header, unless it is as wide as a row and starts as one does.
      const auto is_row = [](const SampleRow& row) {
        return row.cells.size() >= twitter_width && has_digit(row.cells[0]);
      };
      layout.lines_before_rows = std::find_if(rows.begin(), first, is_row)->line - 1;
      return layout;
    }
  }
  return std::nullopt;
}

CsvLayout twitter_layout() {
  CsvLayout layout;
  layout.width = twitter_width;
  layout.place(Column::time) = 0;
  layout.place(Column::key) = 1;
  layout.place(Column::key_size) = 2;
  layout.place(Column::size) = 3;
  layout.place(Column::op) = 5;
  layout.place(Column::ttl) = 6;
  return layout;
}

}  // namespace evictsim::workloads
