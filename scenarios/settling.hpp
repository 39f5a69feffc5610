#pragma once

#include <optional>

#include "sim/outcome.hpp"

namespace evictsim::scenarios {

struct Settling {
  std::optional<Instant> at;  ///< Nothing if the hit rate was still moving in the second half of the run.
  double hit_rate = 0;        ///< From then on, or else over the last quarter.
};

/// Finds where the hit rate reaches the level of the run's last quarter and stays there, within its noise.
[[nodiscard]] Settling settling_of(const sim::Outcome& outcome);

}  // namespace evictsim::scenarios
