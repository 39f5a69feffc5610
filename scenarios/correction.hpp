#pragma once

#include "scenarios/ledger.hpp"
#include "sim/outcome.hpp"
#include "sim/setup.hpp"

namespace evictsim::scenarios {

/// Makes up for the hot keys that a sample lacks, or has too many of. Requests from `end` on were not served.
void correct(sim::Outcome& outcome, const Ledgers& ledgers, const sim::Setup& setup, Instant end);

}  // namespace evictsim::scenarios
