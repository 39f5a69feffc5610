#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "reports/documents/parts.hpp"
#include "reports/writers/typesetting.hpp"
#include "reports/writers/writers.hpp"
#include "sim/spelling.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::reports {
namespace {

/// A spreadsheet runs text that starts like a formula, even in quotes; after an apostrophe it stays text.
std::string csv_text(std::string_view raw) {
  std::string text = printable(raw);
  const std::size_t start = text.find_first_not_of(' ');
  if (start == std::string::npos) return text;
  const bool is_negative_number =
      text.starts_with('-') && text.find_first_not_of("0123456789.", 1) == std::string::npos;
  if (std::string_view{"=+-@"}.contains(text[start]) && !is_negative_number) text.insert(0, "'");
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  return '"' + replaced(text, "\"", "\"\"") + '"';
}

std::string csv_of_grid(const Grid& grid, const WriteOptions& options) {
  std::string out;
  for (const std::string& name : grid.names) out.append(csv_text(name)) += &name == &grid.names.back() ? '\n' : ',';
  for (std::size_t row = 0; row < grid.rows; ++row) {
    for (std::size_t column = 0; column < grid.names.size(); ++column) {
      if (const double value = grid.at(row, column); std::isfinite(value)) append_number(out, value);
      out += ',';
    }
    out.back() = '\n';
    options.spill_if_long(out);
  }
  return out;
}

/// Rows that need not have the same members. A column is added when a row first names it.
class Sheet {
 public:
  void start_row() { rows_.emplace_back(); }

  void put(const std::string& name, const Data& data) {
    if (const auto* record = std::get_if<Record>(&data.value)) {
      for (const Member& member : *record) put(name.empty() ? member.name : name + "." + member.name, member.data);
    } else if (const auto* text = std::get_if<std::string>(&data.value)) {
      cell(name) = csv_text(*text);
    } else if (!std::holds_alternative<List>(data.value) && !std::holds_alternative<Grid>(data.value)) {
      const std::string scalar = compact_json(data);
      cell(name) = scalar == "null" ? "" : scalar;
    }
  }

  [[nodiscard]] std::string text() const {
    std::string out;
    const auto append = [&](const std::vector<std::string>& row) {
      for (std::size_t column = 0; column < header_.size(); ++column)
        out.append(column < row.size() ? row[column] : "") += column + 1 == header_.size() ? '\n' : ',';
    };
    append(header_);
    std::ranges::for_each(rows_, append);
    return out;
  }

 private:
  std::string& cell(const std::string& name) {
    const auto [column, is_new] = columns_.try_emplace(name, header_.size());
    if (is_new) header_.push_back(csv_text(name.empty() ? "value" : name));
    rows_.back().resize(header_.size());
    return rows_.back()[column->second];
  }

  std::unordered_map<std::string, std::size_t> columns_;
  std::vector<std::string> header_;
  std::vector<std::vector<std::string>> rows_;
};

std::string csv_of(const Data& data, const WriteOptions& options) {
  if (const auto* grid = std::get_if<Grid>(&data.value)) return csv_of_grid(*grid, options);
  const auto is_record = [](const Member& member) { return std::holds_alternative<Record>(member.data.value); };
  Sheet sheet;
  if (const auto* list = std::get_if<List>(&data.value)) {
    for (const Data& item : *list) {
      sheet.start_row();
      sheet.put("", item);
    }
  } else if (const auto* record = std::get_if<Record>(&data.value); record && std::ranges::all_of(*record, is_record)) {
    for (const Member& member : *record) {
      sheet.start_row();
      sheet.put("name", member.name);
      sheet.put("", member.data);
    }
  } else {
    sheet.start_row();
    sheet.put("", data);
  }
  return sheet.text();
}

}  // namespace

std::string write_csv(const Document& document, const WriteOptions& options) {
  const std::string& name = options.sheet.empty() ? document.sheet : options.sheet;
  std::vector<std::string_view> known;
  const Record closing = closing_data(document);
  for (const Record* record : {&document.data, &closing})
    for (const Member& member : *record) {
      known.emplace_back(member.name);
      const auto* list = std::get_if<List>(&member.data.value);
      const bool has_rows = list == nullptr || !list->empty();
      if (member.name == name && (has_rows || !options.sheet.empty())) return csv_of(member.data, options);
    }
  // With no table of its own, or an empty one, a report still has its figures.
  if (options.sheet.empty()) return csv_of(document.data, options);
  throw workloads::InputError{name, "this result has no such table; " + sim::suggest(name, known)};
}

}  // namespace evictsim::reports
