#pragma once

#include <cstdint>

#include "workloads/traces/csv_layout.hpp"

namespace evictsim::workloads {

enum class Dialect : std::uint8_t { own, twitter, meta };

/// Turns the rows of one chunk into its requests, up to any fault.
void parse_csv_rows(const CsvLayout& layout, Dialect dialect, const TraceOptions& options, TextChunk& chunk);

}  // namespace evictsim::workloads
