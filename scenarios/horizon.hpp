#pragma once

#include <string>

#include "scenarios/scenario.hpp"

namespace evictsim::scenarios {

/// Something that a run must last past to show.
struct Horizon {
  Instant at = time_zero;
  std::string what;  ///< "a burst"; empty if there is nothing.
};

/// The last thing that the scenario sets a time for: an event, a family's start or first burst or peak, a deadline.
[[nodiscard]] Horizon last_appointment(const Scenario& scenario);

/// The end of the longest usual TTL among its synthetic families. Until then their keys only pile up.
[[nodiscard]] Horizon longest_ttl(const Scenario& scenario);

}  // namespace evictsim::scenarios
