#pragma once

#include "scenarios/studies/study.hpp"

namespace evictsim::scenarios {

/// The scenario that a study's laboratory runs. For size, a synthetic workload has its growth applied and, unless the
/// user chose its duration, lasts long enough to show all that it must keep. A recorded workload cannot be given more
/// keys, so it is sized as it is and the answer is multiplied.
[[nodiscard]] Scenario workload_of(const Study& study);

}  // namespace evictsim::scenarios
