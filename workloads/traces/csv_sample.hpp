#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/traces/text_trace.hpp"

namespace evictsim::workloads {

inline constexpr std::string_view csv_separators = ",;\t| ";

struct SampleRow {
  std::int64_t line = 0;
  std::int64_t last_line = 0;
  std::vector<std::string> cells;

  [[nodiscard]] std::string_view at(std::size_t place) const {
    return place < cells.size() ? cells[place] : std::string_view{};
  }
};

/// The first rows that are not empty, split at `separator`.
[[nodiscard]] std::vector<SampleRow> sample_rows(const TextSample& sample, char separator, std::size_t limit);

/// "Value Size (bytes)" is valuesizebytes.
[[nodiscard]] std::string bare_name(std::string_view name);

}  // namespace evictsim::workloads
