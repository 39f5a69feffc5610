#pragma once

#include "scenarios/studies/study.hpp"

namespace evictsim::scenarios {

/// The scenario that a study's laboratory runs. Unless the user chose a duration, synthetic rows all run past what any
/// of them schedules and, if that is affordable, for twice their TTLs. They also have the study's growth applied. A
/// recorded workload cannot be given more keys, so it is sized as it is and the answer is multiplied.
[[nodiscard]] Scenario workload_of(const Study& study);

}  // namespace evictsim::scenarios
