#pragma once

#include "scenarios/job_size.hpp"

namespace evictsim::scenarios {

/// What the scenario's trace and dump would put into a server with no limit, judged without reading them through.
/// Files too small to be a burden get a generous bound from their length; others are judged by their first part.
/// Nothing is known of a pipe.
[[nodiscard]] JobSize input_size(const Scenario& scenario);

}  // namespace evictsim::scenarios
