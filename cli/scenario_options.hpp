#pragma once

#include <vector>

#include "cli/command.hpp"
#include "scenarios/scenario.hpp"
#include "workloads/server_files/server_facts.hpp"

namespace evictsim::cli {

/// --server, --allocator, --preset, --config, --info, --costs and every server setting.
[[nodiscard]] std::vector<Option> server_options();

/// How to read a trace: its format, columns, families and what-ifs. Without --trace itself.
[[nodiscard]] std::vector<Option> trace_options();

/// SCENARIO, --trace, --snapshot, the quick workload, --duration and the like, and both groups above.
[[nodiscard]] std::vector<Option> scenario_options();

/// Applies the flags of server_options() to `scenario`. Later wins: preset, scenario, INFO, config, flags.
/// `files` are facts that the caller has already read; they come before INFO.
void apply_server_options(const Arguments& arguments, scenarios::Scenario& scenario,
                          std::vector<workloads::ServerFacts> files = {});

/// Says where the preset's defaults come from. Call it once no flag is left that could name another preset.
void add_preset_notes(scenarios::Scenario& scenario);

/// What the flags of trace_options() say.
[[nodiscard]] workloads::TraceOptions trace_from(const Arguments& arguments);

/// The trace and the snapshot that a scenario names, which no output may replace.
[[nodiscard]] std::vector<std::string> input_files_of(const scenarios::Scenario& scenario);

/// The checked scenario that the flags of scenario_options() describe.
[[nodiscard]] scenarios::Scenario scenario_from(const Arguments& arguments);

}  // namespace evictsim::cli
