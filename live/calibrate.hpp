#pragma once

#include "live/identity.hpp"
#include "scenarios/costs.hpp"
#include "scenarios/runner.hpp"

namespace evictsim::live {

/// Runs short experiments on the server, and fits a price to each unit of work that the model counts in them.
[[nodiscard]] scenarios::CostFile calibrate(const Identity& server, const scenarios::Progress& progress = {});

}  // namespace evictsim::live
