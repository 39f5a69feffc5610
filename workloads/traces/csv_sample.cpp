#include "workloads/traces/csv_sample.hpp"

#include <algorithm>
#include <cctype>

#include "sim/spelling.hpp"
#include "workloads/traces/csv_splitter.hpp"

namespace evictsim::workloads {

std::vector<SampleRow> sample_rows(const TextSample& sample, char separator, std::size_t limit) {
  std::string text = sample.text + std::string(text_padding, '\0');
  CsvSplitter splitter{{text.data(), sample.text.size()}, separator, true};
  std::vector<SampleRow> rows;
  while (!splitter.is_done() && rows.size() < limit) {
    const std::int64_t line = splitter.lines + 1;
    const auto cells = std::span{splitter.cells}.first(std::min(splitter.split_row(), max_csv_columns));
    if (!std::ranges::all_of(cells, &std::string_view::empty))
      rows.push_back({line, splitter.lines, {cells.begin(), cells.end()}});
  }
  return rows;
}

std::string bare_name(std::string_view name) {
  std::string bare = sim::lower_case(name);
  std::erase_if(bare, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; });
  return bare;
}

}  // namespace evictsim::workloads
