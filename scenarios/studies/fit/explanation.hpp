#pragma once

#include <algorithm>
#include <string>

#include "scenarios/studies/fit/observation.hpp"
#include "scenarios/studies/fit/population.hpp"
#include "sim/settings.hpp"

namespace evictsim::scenarios::fitting {

/// A workload that accounts for the evidence.
struct Explanation {
  std::string label;
  Workload workload;
  double turnover = 0;   ///< The idle time at which keys go, and so the time that the cache takes to settle.
  double piling_up = 0;  ///< New keys a second that neither expire nor are evicted within a run.

  /// The same keys, asked for this many times as often.
  void quicken(double factor) {
    for (Population& population : workload) {
      population.one_off_rate *= factor;
      for (RateClass& each : population.classes) each.rate *= factor;
    }
    turnover /= factor;
    piling_up *= factor;
  }
};

/// How long a run can last and still take seconds.
[[nodiscard]] inline double affordable_seconds(const Observation& seen) { return 2000 * seen.keys / seen.reads; }

/// Whether keys stay for longer than a run can show. They are then preloaded, and only new ones miss.
[[nodiscard]] inline bool outlasts_run(const Observation& seen, const sim::Policy& policy, double ttl) {
  const bool may_be_evicted = seen.evicts() && (policy.keys == sim::KeySet::all || ttl < endless);
  return !may_be_evicted && ttl > std::min(seen.uptime, affordable_seconds(seen) / 2);
}

}  // namespace evictsim::scenarios::fitting
