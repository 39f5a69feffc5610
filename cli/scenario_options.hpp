#pragma once

#include <vector>

#include "cli/command.hpp"
#include "scenarios/scenario.hpp"

namespace evictsim::cli {

/// --server, --allocator, --preset, --config, --info, --costs and every server setting.
[[nodiscard]] std::vector<Option> server_options();

/// How to read a trace: its format, columns, families and what-ifs. Without --trace itself.
[[nodiscard]] std::vector<Option> trace_options();

/// SCENARIO, --trace, --snapshot, the quick workload, --duration and the like, and both groups above.
[[nodiscard]] std::vector<Option> scenario_options();

/// Applies the flags of server_options() to `scenario`. Later wins: preset, scenario, INFO, config, flags.
void apply_server_options(const Arguments& arguments, scenarios::Scenario& scenario);

/// The checked scenario that the flags of scenario_options() describe.
[[nodiscard]] scenarios::Scenario scenario_from(const Arguments& arguments);

}  // namespace evictsim::cli
