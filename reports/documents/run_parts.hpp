#pragma once

#include <string_view>
#include <vector>

#include "reports/document.hpp"
#include "scenarios/result.hpp"

namespace evictsim::reports {

[[nodiscard]] std::vector<Chart> run_charts(const scenarios::Result& result, const scenarios::Result* exact_lru);
[[nodiscard]] std::vector<Table> run_tables(const scenarios::Result& result);

/// Families by their place in the result: those that must lose nothing first, then the busiest, then the largest.
[[nodiscard]] std::vector<std::size_t> families_by_weight(const scenarios::Result& result);

[[nodiscard]] std::string_view cause_name(sim::Cause cause);
[[nodiscard]] List story_data(const scenarios::Result& result);

}  // namespace evictsim::reports
