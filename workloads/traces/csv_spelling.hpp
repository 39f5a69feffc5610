#pragma once

#include <span>

#include "workloads/traces/csv_layout.hpp"
#include "workloads/traces/csv_sample.hpp"

namespace evictsim::workloads {

/// Works out from the first rows how numbers and times are written. `time_unit` is the header's, or zero.
/// Throws InputError, with the flag that settles it, where that is ambiguous.
void settle_csv_spelling(CsvLayout& layout, std::span<const SampleRow> rows, Duration time_unit,
                         const TraceInput& input);

}  // namespace evictsim::workloads
