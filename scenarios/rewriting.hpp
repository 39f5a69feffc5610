#pragma once

#include <memory>

#include "scenarios/scenario.hpp"

namespace evictsim::scenarios {

/// The scenario without its changes to recorded families.
[[nodiscard]] Scenario as_recorded(Scenario scenario);

/// Makes those changes to a replay of what as_recorded gave. Throws workloads::InputError for an unknown family.
[[nodiscard]] std::unique_ptr<workloads::RequestSource> rewritten(std::unique_ptr<workloads::RequestSource> replay,
                                                                  const Scenario& scenario);

}  // namespace evictsim::scenarios
