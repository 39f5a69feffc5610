#include "scenarios/horizon.hpp"

#include <algorithm>

namespace evictsim::scenarios {

Horizon last_appointment(const Scenario& scenario) {
  Horizon last;
  const auto consider = [&](Instant at, const char* what) {
    if (at > last.at) last = {at, what};
  };
  for (const Event& event : scenario.events) consider(event.at, "an event");
  for (const workloads::Family& family : scenario.families) {
    consider(family.start, "a family's start");
    for (const workloads::Burst& burst : family.bursts) consider(burst.at + burst.lasts / 2, "a burst");
    if (family.daily)
      consider(time_zero + (family.daily->peak_at - time_zero) % family.daily->period, "the daily peak");
    if (family.expire_at) consider(*family.expire_at, "a shared deadline");
  }
  return last;
}

Horizon longest_ttl(const Scenario& scenario) {
  Horizon last;
  for (const workloads::Family& family : scenario.families) {
    const double seconds = std::min(workloads::quantile_of(family.ttl, 0.9), to_seconds(sim::max_run_time));
    if (const Instant end = family.start + from_seconds(seconds); seconds > 0 && end > last.at)
      last = {end, "the end of a TTL of " + family.name};
  }
  return last;
}

}  // namespace evictsim::scenarios
