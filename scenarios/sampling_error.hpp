#pragma once

#include <span>

#include "scenarios/result.hpp"

namespace evictsim::scenarios {

/// Gives a sampled run its errors, from the scatter between `parts` of the sample that were run as servers of their
/// own.
void add_sampling_errors(Result& result, std::span<const Result> parts);

}  // namespace evictsim::scenarios
