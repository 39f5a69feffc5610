#pragma once

#include "sim/expiry.hpp"
#include "sim/store.hpp"

namespace evictsim::sim {

/// serverCron: refreshes the clocks, runs the slow expiry cycle, resizes and rehashes, then sets its own next timer.
/// Ticks that would find nothing to do before `horizon` are accounted for at once.
void run_cron(Store& store, Expirer& expirer, Instant horizon);

}  // namespace evictsim::sim
