#pragma once

#include <string>
#include <vector>

#include "scenarios/studies/row.hpp"

namespace evictsim::scenarios {

/// One thing that tune may change.
struct Turn {
  Change change;
  double disruption = 0;  ///< Roughly how much trouble and risk it is to make; it orders changes that do equally well.
};

/// Every single change that could bear on how `row` ran, other than to what it already changes.
[[nodiscard]] std::vector<Turn> turns_from(const Row& row, const Study& study, const Scenario& scenario);

}  // namespace evictsim::scenarios
