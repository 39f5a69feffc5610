#include "reports/writers/markdown.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <ranges>

#include "reports/writers/text_chart.hpp"
#include "reports/writers/typesetting.hpp"
#include "reports/writers/writers.hpp"

namespace evictsim::reports {
namespace {

std::string markdown_text(std::string_view raw) {
  const std::string text = printable(raw);
  const auto is_word_at = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_markup = std::string_view{"\\`*_[]<>|&~#$"}.contains(text[at]);
    const bool is_inside_name = text[at] == '_' && at > 0 && is_word_at(at - 1) && is_word_at(at + 1);
    if (is_markup && !is_inside_name) out += '\\';
    out += text[at];
  }
  return with_commands_marked(std::move(out), "\\`", "`", "`");
}

std::string markdown_paragraph(std::string_view text) { return text.empty() ? "" : markdown_text(text) + "\n\n"; }
std::string markdown_heading(std::string_view title) { return title.empty() ? "" : "## " + markdown_paragraph(title); }

std::string fenced(const std::string& title, const std::vector<std::string>& lines) {
  if (lines.empty()) return "";
  std::string body;
  for (const std::string& line : lines) body += printable(line.substr(0, line.find_last_not_of(' ') + 1)) + '\n';
  std::string fence = "```";
  while (body.contains(fence)) fence += fence;
  return fmt::format("{0}{1}text\n{2}{1}\n\n", markdown_heading(title), fence, body);
}

std::string titled_table(const Table& table) {
  if (table.rows.empty()) return "";
  return markdown_heading(table.title) + markdown_table(table) + "\n" + markdown_paragraph(table.note);
}

}  // namespace

std::string markdown_table(const Table& table) {
  const std::vector<bool> numeric = numeric_columns(table);
  std::string out;
  const auto add_row = [&](const std::vector<Cell>& cells, bool is_chosen) {
    for (std::size_t column = 0; column < numeric.size(); ++column) {
      const std::string text = column < cells.size() ? markdown_text(cells[column].text) : "";
      out += fmt::format("| {0}{1}{0} ", is_chosen && !text.empty() ? "**" : "", text);
    }
    out += "|\n";
  };
  add_row({std::from_range, table.headings}, false);
  for (const bool to_the_right : numeric) out += to_the_right ? "|--:" : "|---";
  out += "|\n";
  for (std::size_t at = 0; at < table.rows.size(); ++at) add_row(table.rows[at], table.chosen_row == at);
  return out;
}

std::string write_markdown(const Document& document, const WriteOptions& /*options*/) {
  std::string out = "# " + markdown_paragraph(document.title) + markdown_paragraph(document.subtitle);
  if (!document.verdict.empty()) out += fmt::format("**{}**\n\n", markdown_text(document.verdict));

  Table highlights{.headings = {"Figure", "Value", "Detail"}};
  for (const Highlight& item : document.highlights) highlights.rows.push_back({item.label, item.value, item.detail});
  out += titled_table(highlights);

  if (!document.findings.empty()) out += markdown_heading("Findings");
  for (const scenarios::Finding& finding : document.findings) {
    out += fmt::format("- **{}: {}.** {} {}\n{}", name_of(finding.severity), finding.id, markdown_text(finding.message),
                       markdown_text(finding.advice), &finding == &document.findings.back() ? "\n" : "");
  }
  for (const Snippet& snippet : document.snippets) out += fenced(snippet.title, snippet.lines);
  for (const Chart& chart : document.charts)
    if (chart.in_text) out += fenced(chart.title, text_chart(chart));
  for (const Table& table : document.tables) out += titled_table(brief(table));

  if (!document.assumptions.empty()) out += markdown_heading("Assumptions");
  for (const std::string& assumption : document.assumptions)
    out += fmt::format("- {}\n{}", markdown_text(assumption), &assumption == &document.assumptions.back() ? "\n" : "");
  out += titled_table(settings_table(document, false));
  if (!document.command.empty()) out += fenced("To reproduce", {document.command});
  out.pop_back();
  return out;
}

}  // namespace evictsim::reports
