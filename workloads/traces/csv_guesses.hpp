#pragma once

#include <span>

#include "workloads/traces/csv_layout.hpp"
#include "workloads/traces/csv_sample.hpp"

// What a column is, as far as its first cells tell.
namespace evictsim::workloads {

/// Whether a column holds dates, Unix times, or numbers that mostly move one way.
[[nodiscard]] bool keeps_time(std::span<const SampleRow> rows, std::size_t place);

/// Takes an unread column for the op, the time, the size or the TTL, if its name hints at that and its cells bear it
/// out.
void guess_unnamed_columns(CsvLayout& layout, std::span<const SampleRow> rows, const TraceOptions& options);

/// Throws InputError if the time goes up and down, as how long each request took does, unless a flag named its column.
void refuse_unless_clock(const CsvLayout& layout, std::span<const SampleRow> rows, const TraceInput& input);

}  // namespace evictsim::workloads
