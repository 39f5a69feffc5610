#include "reports/writers/typesetting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>

namespace evictsim::reports {
namespace {

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
}

/// The bytes of as many whole characters as fit, and of one at least.
std::size_t bytes_that_fit(std::string_view text, std::size_t width) {
  std::size_t fitting = 0;
  for (std::size_t used = 0; fitting < text.size();) {
    std::size_t next = fitting + 1;
    while (next < text.size() && (text[next] & 0xC0) == 0x80) ++next;
    used += width_of(text.substr(fitting, next - fitting));
    if (used > width && fitting > 0) break;
    fitting = next;
  }
  return fitting;
}

}  // namespace

std::string printable(std::string_view text) {
  if (is_plain_ascii(text)) return std::string{text};
  const std::string escaped = fmt::format("{:?}", text);
  return replaced(replaced(escaped.substr(1, escaped.size() - 2), "\\\"", "\""), "\\\\", "\\");
}

std::size_t width_of(std::string_view text) {
  if (is_plain_ascii(text)) return text.size();
  // fmt pads by columns, and no text is wider than its bytes.
  return 2 * text.size() - fmt::formatted_size("{:<{}}", text, text.size());
}

std::string padded(std::string_view text, std::size_t width, bool align_right) {
  const std::string fill(width - std::min(width, width_of(text)), ' ');
  return align_right ? fill + std::string{text} : std::string{text} + fill;
}

std::vector<std::string> wrapped(std::string_view text, std::size_t width) {
  const std::string whole = printable(text);
  std::string_view rest = whole;
  std::vector<std::string> lines;
  do {
    std::size_t end = bytes_that_fit(rest, width);
    if (const std::size_t space = rest.rfind(' ', end); end < rest.size() && space != std::string::npos && space > 0)
      end = space;
    lines.emplace_back(rest.substr(0, end));
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(' ', end)));
  } while (!rest.empty());
  return lines;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  boost::replace_all(text, from, to);
  return text;
}

std::string with_commands_marked(std::string text, std::string_view tick, std::string_view open,
                                 std::string_view close) {
  for (std::size_t start = text.find(tick); start != std::string::npos; start = text.find(tick, start + 1)) {
    const std::size_t first = start + tick.size();
    const std::size_t end = text.find(tick, first);
    if (end == std::string::npos) break;
    const std::string words = text.substr(first, end - first);
    const auto is_plain = [](unsigned char letter) {
      return std::isalpha(letter) != 0 || letter == ' ' || letter == '-';
    };
    if ((words.starts_with("evictsim ") || words.starts_with("INFO ")) && std::ranges::all_of(words, is_plain)) {
      const std::string marked = fmt::format("{}{}{}", open, words, close);
      text.replace(start, end + tick.size() - start, marked);
      start += marked.size() - 1;
    }
  }
  return text;
}

std::vector<bool> numeric_columns(const Table& table) {
  std::vector<bool> numeric(table.headings.size());
  for (const std::vector<Cell>& row : table.rows) {
    numeric.resize(std::max(numeric.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column)
      numeric[column] = numeric[column] || row[column].numeric;
  }
  return numeric;
}

Table brief(const Table& table) {
  if (table.brief_rows == 0 || table.rows.size() <= table.brief_rows) return table;
  Table cut = table;
  cut.rows.resize(table.brief_rows);
  cut.note =
      fmt::format("{} more in --format html or json. {}", human(table.rows.size() - table.brief_rows), table.note);
  return cut;
}

Table settings_table(const Document& document, bool with_defaults) {
  Table table{.title = "Settings", .headings = {"Setting", "Value", "From"}};
  for (const SettingLine& line : document.settings)
    if (with_defaults || line.origin != "default") table.rows.push_back({line.name, line.value, line.origin});
  std::ranges::stable_partition(table.rows, [](const std::vector<Cell>& row) { return row.back().text != "default"; });
  if (table.rows.size() < document.settings.size()) table.note = "The others are at their defaults.";
  return table;
}

}  // namespace evictsim::reports
