#include "workloads/traces/csv_sample.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>

#include "sim/spelling.hpp"
#include "workloads/traces/cells.hpp"
#include "workloads/traces/commands.hpp"
#include "workloads/traces/csv_splitter.hpp"
#include "workloads/traces/dates.hpp"

namespace evictsim::workloads {

std::vector<SampleRow> sample_rows(const TextSample& sample, char separator, std::size_t limit, bool has_quotes) {
  std::string text = sample.text + std::string(text_padding, '\0');
  CsvSplitter splitter{{text.data(), sample.text.size()}, separator, has_quotes};
  std::vector<SampleRow> rows;
  while (!splitter.is_done() && rows.size() < limit) {
    const std::int64_t line = splitter.lines + 1;
    const auto cells = std::span{splitter.cells}.first(std::min(splitter.split_row(), max_csv_columns));
    if (!std::ranges::all_of(cells, &std::string_view::empty))
      rows.push_back({line, splitter.lines, std::ranges::to<std::vector<std::string>>(cells)});
  }
  return rows;
}

bool has_digit(std::string_view cell) { return cell.find_first_of("0123456789") != std::string_view::npos; }

bool is_number(std::string_view cell) { return read_decimal(cell, '.').has_value(); }

bool is_data(std::string_view cell) {
  return is_number(cell) || read_date(cell) || read_date(cell, DateOrder::dmy) ||
         std::ranges::contains(std::array{"get", "set", "del"}, sim::lower_case(cell));
}

bool is_command(std::string_view cell) {
  const std::string padded = std::string{cell} + std::string(text_padding, '\0');
  return find_command({padded.data(), cell.size()}) != nullptr;
}

bool is_remark(std::string_view first, std::string_view second) {
  const std::string text = sim::lower_case((first.empty() ? second : first).substr(0, 32));
  const bool is_spreadsheet_error =
      text == "#n/a" || (!text.contains(' ') && (text.ends_with('!') || text.ends_with('?')));
  const bool is_ruled = text.size() > 2 && text.find_first_not_of("-+=:| ") == std::string::npos;
  const bool is_footer =
      text.ends_with(" rows)") || text.contains(" rows in set") || (text.starts_with("time: ") && text.contains(" ms"));
  return is_ruled || (!first.empty() && ((text.starts_with('#') && !is_spreadsheet_error) || text.starts_with("```") ||
                                         text == "total" || is_footer));
}

bool ends_with_word(std::string_view name, std::string_view word) {
  name = name.substr(0, name.find_last_not_of(")]") + 1);
  if (name.size() <= word.size() || !sim::lower_case(name).ends_with(word)) return false;
  const auto first = static_cast<unsigned char>(name[name.size() - word.size()]);
  const auto before = static_cast<unsigned char>(name[name.size() - word.size() - 1]);
  return std::isalpha(before) == 0 || (std::islower(before) != 0 && std::isupper(first) != 0);
}

std::string bare_name(std::string_view name) {
  std::string bare = sim::lower_case(name);
  std::erase_if(bare, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; });
  return bare;
}

}  // namespace evictsim::workloads
