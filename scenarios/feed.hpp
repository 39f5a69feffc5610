#pragma once

#include "scenarios/recording.hpp"
#include "scenarios/scenario.hpp"

namespace evictsim::scenarios {

/// The scenario's snapshot and trace, up to its duration and at its sample.
[[nodiscard]] Feed open_recorded(const Scenario& scenario);

/// All of its requests. Its own families come first in the numbering, and the recorded ones after them.
[[nodiscard]] Feed open_feed(const Scenario& scenario);

}  // namespace evictsim::scenarios
