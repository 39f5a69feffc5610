#pragma once

#include <optional>
#include <span>
#include <string>

#include "scenarios/runner.hpp"

namespace evictsim::scenarios {

/// Gives a sampled run its errors, from the scatter between `parts` of the sample that were run as servers of their
/// own.
void add_sampling_errors(Result& result, std::span<const Result> parts);

/// Why a sample that is large enough has still missed its half a point, or its 5% on evictions, expiries or dead bytes.
/// None if it has not, or if all of the keys cannot be simulated instead.
[[nodiscard]] std::optional<std::string> reason_to_run_whole(const Result& result);

}  // namespace evictsim::scenarios
