#pragma once

#include <vector>

#include "scenarios/studies/fit/bins.hpp"
#include "scenarios/studies/fit/population.hpp"

// A dump holds deadlines, not TTLs. A key that was last touched by its write shows its whole TTL in `left_at_touch`;
// one that was read since shows less.
namespace evictsim::scenarios::fitting {

/// The longest TTL, but for a few strays.
[[nodiscard]] double usual_longest_ttl(const Bins& left_at_touch);

/// The TTLs that, under this traffic, leave keys with the times observed.
[[nodiscard]] std::vector<workloads::Choice> recovered_ttls(const Bins& left_at_touch, const Workload& traffic,
                                                            EvictionRisk risk);

}  // namespace evictsim::scenarios::fitting
