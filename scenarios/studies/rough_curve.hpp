#pragma once

#include <cstdint>
#include <vector>

#include "scenarios/studies/size_runs.hpp"

// A rough curve comes from runs that cost little, as they have few of the keys or little of the time. It shows the
// sizes away from the answer, and says where the exact runs should look.
namespace evictsim::scenarios {

/// Finds how much memory there is to use, the warm-up, and how far the runs can be thinned and abridged.
[[nodiscard]] Plan plan_rough_curves(SizeRuns& runs, const std::vector<Changes>& rows);

/// False for a shard that stops there: where keys are too few to be thinned, these curves are most of the work.
[[nodiscard]] bool draw_rough_curves(SizeRuns& runs, const Plan& rough);

/// The first size that passes on the rough curve, or else its largest.
[[nodiscard]] const SizePoint& near_answer(const SizeSubject& subject);

/// Where the answers hold too few keys for a sample to aim by, makes the searches on abridged runs first.
void rehearse(SizeRuns& runs, const Plan& rough, const Plan& exact);

/// Draws the curves again, from more of the time and then from more keys, for as long as the exact runs belie one.
void mend_rough_curves(SizeRuns& runs, Plan& rough, const Plan& exact);

}  // namespace evictsim::scenarios
