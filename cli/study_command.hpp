#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "scenarios/studies/parts.hpp"

// What compare, size, tune and merge have in common.
namespace evictsim::cli {

[[nodiscard]] Option require_option();
[[nodiscard]] Option vary_option();
[[nodiscard]] Option seeds_option();

/// `own`, then --shard, the report's options and the scenario's.
[[nodiscard]] std::vector<Option> study_options(const std::vector<Option>& own);

/// The study that the shared options, --vary and --seeds describe.
[[nodiscard]] scenarios::Study study_from(const Arguments& arguments, std::string kind);

/// Runs the study, or its --shard, taking what it can from `notebook`, and writes the report or the part.
/// Returns the exit status.
[[nodiscard]] int conduct(const Arguments& arguments, const scenarios::Study& study, scenarios::Notebook notebook = {});

}  // namespace evictsim::cli
