#pragma once

#include <string>
#include <string_view>

#include "workloads/traces/csv_layout.hpp"
#include "workloads/traces/csv_sample.hpp"

// Refusals of a table that say which flag would make it readable. They quote header names and never a row's cells.
namespace evictsim::workloads {

/// JSON has commas and may have "key", but is no table.
[[nodiscard]] bool looks_like_json(std::string_view start);

/// For text in which no key column was found.
[[noreturn]] void refuse_keyless_table(InputFile& file);

/// A column of numbers named "tll", in a file with no ttl column, must not be left unread.
void refuse_misspelt_columns(const CsvLayout& layout, const SampleRow& first_row, const TraceInput& input);

[[nodiscard]] std::string unknown_op_cause(std::string_view op);

}  // namespace evictsim::workloads
