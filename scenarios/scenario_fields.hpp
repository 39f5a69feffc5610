#pragma once

#include <vector>

#include "scenarios/json/codec.hpp"
#include "scenarios/scenario.hpp"

namespace evictsim::scenarios {

[[nodiscard]] const std::vector<json::Field<Scenario>>& scenario_fields();

}  // namespace evictsim::scenarios
