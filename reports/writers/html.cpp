#include <kainjow/mustache.hpp>
#include <ranges>
#include <utility>

#include "reports/writers/chart_data.hpp"
#include "reports/writers/typesetting.hpp"
#include "reports/writers/writers.hpp"
#include "workloads/embedded_file.hpp"

namespace evictsim::reports {

std::span<const workloads::EmbeddedFile> asset_files();

namespace {

using View = kainjow::mustache::data;
using Fields = kainjow::mustache::object;

std::string asset(std::string_view name) { return std::string{workloads::find_file(asset_files(), name)->text}; }

std::string tone_name(Tone tone) { return tone_names[std::to_underlying(tone)]; }

/// False if empty, so that the template can leave its element out.
View optional_text(std::string_view text) { return text.empty() ? View{false} : View{printable(text)}; }

View list_view(const auto& items, auto view_of) {
  View list{View::type::list};
  for (const auto& item : items) list.push_back(view_of(item));
  return list;
}

View table_view(const Table& table) {
  const std::vector<bool> numeric = numeric_columns(table);
  const auto row_view = [&](const std::vector<Cell>& row) {
    return list_view(row, [&, column = 0uz](const Cell& cell) mutable {
      return Fields{{"text", printable(cell.text)},
                    {"class", tone_name(cell.tone) + (numeric[column++] ? " figure" : "")}};
    });
  };
  const auto body = list_view(table.rows, [&, at = 0uz](const std::vector<Cell>& row) mutable {
    return Fields{{"cells", row_view(row)}, {"chosen", View{table.chosen_row == at++}}};
  });
  return Fields{{"title", optional_text(table.title)},
                {"note", optional_text(table.note)},
                {"small", View{numeric.size() <= 3 && table.headings.empty()}},
                {"has_headings", View{!table.headings.empty()}},
                {"headings", row_view({std::from_range, table.headings})},
                {"rows", body}};
}

View finding_view(const scenarios::Finding& finding) {
  return Fields{{"id", finding.id},
                {"severity", std::string{name_of(finding.severity)}},
                {"message", printable(finding.message)},
                {"advice", optional_text(finding.advice)}};
}

View highlight_view(const Highlight& item) {
  return Fields{{"label", printable(item.label)},
                {"value", printable(item.value.text)},
                {"tone", tone_name(item.value.tone)},
                {"detail", printable(item.detail)}};
}

View snippet_view(const Snippet& snippet) {
  std::string text;
  for (const std::string& line : snippet.lines) text += printable(line) + "\n";
  return Fields{{"title", printable(snippet.title)}, {"text", text}};
}

}  // namespace

std::string write_html(const Document& document, const WriteOptions& /*options*/) {
  View figures{View::type::list};
  List charts;
  for (const Chart& chart : document.charts) {
    auto data = chart_data(chart);
    if (!data) continue;
    charts.emplace_back(std::move(*data));
    figures.push_back(Fields{{"title", printable(chart.title)}, {"note", optional_text(chart.note)}});
  }
  View leading_tables{View::type::list};
  View tables{View::type::list};
  for (const Table& table : document.tables)
    if (!table.rows.empty()) (table.leads ? leading_tables : tables).push_back(table_view(table));

  const Table chosen_settings = settings_table(document, false);
  Table default_settings = settings_table(document, true);
  default_settings.rows.erase(default_settings.rows.begin(),
                              default_settings.rows.begin() + std::ssize(chosen_settings.rows));
  const auto settings_view = [](const Table& table) {
    return table.rows.empty() ? View{false} : table_view({.headings = table.headings, .rows = table.rows});
  };

  const View page = Fields{
      {"title", printable(document.title)},
      {"subtitle", optional_text(document.subtitle)},
      {"verdict", optional_text(document.verdict)},
      {"tone", tone_name(document.tone)},
      {"highlights", list_view(document.highlights, highlight_view)},
      {"has_findings", View{!document.findings.empty()}},
      {"findings", list_view(document.findings, finding_view)},
      {"snippets", list_view(document.snippets, snippet_view)},
      {"has_charts", View{!charts.empty()}},
      {"figures", figures},
      {"leading_tables", leading_tables},
      {"tables", tables},
      {"has_assumptions", View{!document.assumptions.empty()}},
      {"assumptions", list_view(document.assumptions, printable)},
      {"has_settings", View{!document.settings.empty()}},
      {"chosen_settings", settings_view(chosen_settings)},
      {"default_settings", settings_view(default_settings)},
      {"command", optional_text(document.command)},
      {"table", kainjow::mustache::partial{[] { return asset("table"); }}},
      {"style", asset("style")},
      {"library", asset("chart.min")},
      {"script", asset("script")},
      // With no "<" in it, no name can end the script element.
      {"charts", replaced(compact_json(charts), "<", "\\u003c")},
  };
  kainjow::mustache::mustache form{asset("page")};
  form.set_custom_escape([](const std::string& text) {
    return with_commands_marked(kainjow::mustache::html_escape(text), "`", "<code>", "</code>");
  });
  return form.render(page);
}

}  // namespace evictsim::reports
