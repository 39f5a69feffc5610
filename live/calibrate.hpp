#pragma once

#include "live/identity.hpp"
#include "scenarios/costs.hpp"
#include "scenarios/runner.hpp"

namespace evictsim::live {

/// Runs short experiments on the server, and fits a price to each unit of work that the model counts in them.
/// Each experiment's median is taken over as many rounds as fit in `patience`, and at least one.
[[nodiscard]] scenarios::CostFile calibrate(const Identity& server, const scenarios::Progress& progress = {},
                                            Duration patience = 35s);

}  // namespace evictsim::live
