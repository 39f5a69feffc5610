#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <ranges>
#include <utility>

#include "reports/writers/text_chart.hpp"
#include "reports/writers/typesetting.hpp"
#include "reports/writers/writers.hpp"

namespace evictsim::reports {
namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t narrowest_prose = 28;

using Style = std::string_view;  // An ANSI graphics code.
constexpr Style bold = "1";
constexpr Style faint = "2";
constexpr Style underlined = "4";
constexpr std::array<Style, 4> tone_styles{"", "32", "33", "31"};
constexpr std::array<Style, 3> severity_styles{"1;36", "1;33", "1;31"};

Style style_of(Tone tone) { return tone_styles[std::to_underlying(tone)]; }

/// Headings wrap first, then the widest text. Figures never do.
std::vector<std::size_t> column_widths(const Table& table, const std::vector<bool>& numeric) {
  std::vector<std::size_t> least(numeric.size(), 1);
  for (const std::vector<Cell>& row : table.rows)
    for (std::size_t column = 0; column < row.size(); ++column)
      least[column] = std::clamp(width_of(printable(row[column].text)), least[column], page_width - 2 * gap);
  std::vector<std::size_t> widths = least;
  for (std::size_t column = 0; column < table.headings.size(); ++column) {
    const std::string heading = printable(table.headings[column]);
    widths[column] = std::clamp(width_of(heading), widths[column], std::max(widths[column], narrowest_prose));
    for (std::size_t start = 0, end = 0; start < heading.size(); start = end + 1) {
      end = std::min(heading.find(' ', start), heading.size());
      least[column] = std::clamp(width_of(heading.substr(start, end - start)), least[column], widths[column]);
    }
  }
  const auto narrow_to = [&] {
    while (std::reduce(widths.begin(), widths.end()) + gap * widths.size() > page_width) {
      std::size_t loosest = 0;
      for (std::size_t column = 0; column < widths.size(); ++column)
        if (widths[column] - least[column] > widths[loosest] - least[loosest]) loosest = column;
      if (widths[loosest] == least[loosest]) break;
      --widths[loosest];
    }
  };
  narrow_to();
  for (std::size_t column = 0; column < least.size(); ++column)
    if (!numeric[column] || least[column] > page_width / 2) least[column] = std::min(least[column], narrowest_prose);
  narrow_to();
  return widths;
}

/// Neighbouring lists of names and values become one table, three abreast, with their titles for headings.
std::vector<Table> abreast(const std::vector<Table>& tables) {
  constexpr std::size_t list_width = 28;
  constexpr std::size_t columns_of_three = 8;  // With an empty one between lists.
  const auto is_short_pair = [](const std::vector<Cell>& row) {
    return row.size() == 2 && width_of(row[0].text) + width_of(row[1].text) <= list_width;
  };
  std::vector<Table> laid_out;
  bool has_room = false;
  for (const Table& table : tables) {
    if (table.rows.empty()) continue;
    if (!table.headings.empty() || !table.note.empty() || table.title.size() > list_width ||
        !std::ranges::all_of(table.rows, is_short_pair)) {
      laid_out.push_back(brief(table));
      has_room = false;
      continue;
    }
    Table& shelf = has_room ? laid_out.back() : laid_out.emplace_back();
    if (has_room) shelf.headings.emplace_back();
    shelf.rows.resize(std::max(shelf.rows.size(), table.rows.size()));
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      shelf.rows[row].resize(shelf.headings.size());
      shelf.rows[row].append_range(table.rows[row]);
    }
    shelf.headings.insert(shelf.headings.end(), {table.title, ""});
    has_room = shelf.headings.size() < columns_of_three;
  }
  return laid_out;
}

class TextWriter {
 public:
  explicit TextWriter(bool colour) : colour_{colour} {}

  std::string write(const Document& document) {
    paragraph(document.title, "", bold);
    paragraph(document.subtitle, "", faint);
    if (!document.verdict.empty()) out_ += '\n';
    paragraph(document.verdict, "", document.tone == Tone::plain ? bold : style_of(document.tone));

    Table highlights;
    for (const Highlight& item : document.highlights) highlights.rows.push_back({item.label, item.value, item.detail});
    table(highlights);
    findings(document.findings);
    for (const Snippet& lines : document.snippets) snippet(lines);
    for (const Chart& drawn : document.charts)
      if (drawn.in_text) chart(drawn);
    for (const Table& laid_out : abreast(document.tables)) table(laid_out);
    if (!document.assumptions.empty()) heading("Assumptions");
    for (const std::string& assumption : document.assumptions) paragraph(assumption, "  - ");
    table(settings_table(document, false));
    if (!document.command.empty()) snippet({"To reproduce", {document.command}});
    return std::move(out_);
  }

 private:
  [[nodiscard]] std::string styled(const std::string& text, Style style) const {
    return colour_ && !style.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : text;
  }

  void line(std::string text) {
    text.erase(text.find_last_not_of(' ') + 1);
    out_.append(text) += '\n';
  }

  /// `lead` starts the first line, and the others are indented as far.
  void paragraph(std::string_view text, std::string lead, Style style = "") {
    if (text.empty()) return;
    for (const std::string& part : wrapped(text, page_width - lead.size())) {
      line(lead + styled(part, style));
      lead.assign(lead.size(), ' ');
    }
  }

  void heading(std::string_view title) {
    out_ += '\n';
    paragraph(title, "", bold);
  }

  void findings(const std::vector<scenarios::Finding>& all) {
    if (!all.empty()) heading("Findings");
    for (const scenarios::Finding& finding : all) {
      const auto severity = static_cast<std::size_t>(finding.severity);
      paragraph(fmt::format("{}: {}", scenarios::severity_names[severity], finding.id), "  ",
                severity_styles[severity]);
      paragraph(finding.message, "    ");
      paragraph(finding.advice, "    ");
    }
  }

  /// Never wrapped, as the lines are for copying.
  void snippet(const Snippet& snippet) {
    heading(snippet.title);
    for (const std::string& text : snippet.lines) line("  " + printable(text));
  }

  void chart(const Chart& chart) {
    const std::vector<std::string> rows = text_chart(chart);
    if (!rows.empty()) heading(chart.title);
    for (const std::string& row : rows) line("  " + row);
  }

  struct Column {
    std::size_t index, width;
    bool numeric;
  };

  void row(const std::vector<Cell>& cells, const std::vector<Column>& columns, bool is_heading, bool is_chosen) {
    std::vector<std::vector<std::string>> parts;
    std::size_t height = 0;
    for (const Column& column : columns) {
      parts.push_back(wrapped(column.index < cells.size() ? cells[column.index].text : "", column.width));
      height = std::max(height, parts.back().size());
    }
    for (auto& part : parts) part.insert(is_heading ? part.begin() : part.end(), height - part.size(), "");
    for (std::size_t at = 0; at < height; ++at) {
      std::string text;
      for (std::size_t place = 0; place < columns.size(); ++place) {
        const Column& column = columns[place];
        const Tone tone = column.index < cells.size() ? cells[column.index].tone : Tone::plain;
        text += is_chosen && place == 0 && at == 0 ? "> " : "  ";
        text +=
            styled(padded(parts[place][at], column.width, column.numeric), is_heading ? underlined : style_of(tone));
      }
      line(text);
    }
  }

  void table(const Table& table) {
    if (table.rows.empty()) return;
    heading(table.title);
    const std::vector<bool> numeric = numeric_columns(table);
    const std::vector<std::size_t> widths = column_widths(table, numeric);
    for (std::size_t next = 1; !widths.empty(); out_ += '\n') {
      std::vector<Column> columns{{0, widths[0], numeric[0]}};
      for (std::size_t used = widths[0] + gap; next < widths.size(); ++next) {
        used += widths[next] + gap;
        if (used > page_width && columns.size() > 1) break;
        columns.push_back({next, widths[next], numeric[next]});
      }
      if (!table.headings.empty()) row({std::from_range, table.headings}, columns, true, false);
      for (std::size_t at = 0; at < table.rows.size(); ++at)
        row(table.rows[at], columns, false, table.chosen_row == at);
      if (next >= widths.size()) break;
    }
    paragraph(table.note, "  ", faint);
  }

  bool colour_;
  std::string out_;
};

}  // namespace

std::string write_text(const Document& document, const WriteOptions& options) {
  return TextWriter{options.colour}.write(document);
}

}  // namespace evictsim::reports
