#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/traces/text_trace.hpp"

namespace evictsim::workloads {

inline constexpr std::string_view csv_separators = ",;\t| ";
inline constexpr std::size_t max_rows_above_header = 50;

struct SampleRow {
  std::int64_t line = 0;
  std::int64_t last_line = 0;
  std::vector<std::string> cells;

  [[nodiscard]] std::string_view at(std::size_t place) const {
    return place < cells.size() ? cells[place] : std::string_view{};
  }
};

/// The first rows that are not empty, split at `separator`.
[[nodiscard]] std::vector<SampleRow> sample_rows(const TextSample& sample, char separator, std::size_t limit,
                                                 bool has_quotes = true);

[[nodiscard]] bool has_digit(std::string_view cell);
[[nodiscard]] bool is_number(std::string_view cell);
/// No header has such a cell, though a row of data may have another that reads like a column's name.
[[nodiscard]] bool is_data(std::string_view cell);
[[nodiscard]] bool is_command(std::string_view cell);

/// Whether a row that starts with these cells is a comment, a ruled line or a footer.
[[nodiscard]] bool is_remark(std::string_view first, std::string_view second);

/// "Value Size (bytes)" is valuesizebytes.
[[nodiscard]] std::string bare_name(std::string_view name);

/// As "ms" in "ttl_ms", "TTL (ms)" and "expiryMs".
[[nodiscard]] bool ends_with_word(std::string_view name, std::string_view word);

}  // namespace evictsim::workloads
