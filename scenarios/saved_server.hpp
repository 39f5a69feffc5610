#pragma once

#include <string>

#include "scenarios/scenario.hpp"

// A run from a dump, alone or inside a converted trace, simulates the server that saved it, unless something else has
// named another. A pipe cannot be asked beforehand.
namespace evictsim::scenarios {

void adopt_saved_release(Scenario& scenario);

/// For a scenario whose release and settings are final. It may read the dump through.
void adopt_saved_allocator(Scenario& scenario);

/// What a converted trace stores of the release and the allocator.
[[nodiscard]] std::string saved_server_text(const Scenario& scenario);

}  // namespace evictsim::scenarios
