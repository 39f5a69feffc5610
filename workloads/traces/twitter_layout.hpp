#pragma once

#include "workloads/traces/csv_layout.hpp"

// Twitter's traces have no header. A row is a time, a key, its size, the value's size, a client, an operation and a
// TTL.
namespace evictsim::workloads {

inline constexpr std::size_t twitter_width = 7;

/// As published.
[[nodiscard]] CsvLayout twitter_layout();

/// As this file has it. None if no row near the start is Twitter's.
[[nodiscard]] std::optional<CsvLayout> find_twitter_layout(const TextSample& sample);

}  // namespace evictsim::workloads
