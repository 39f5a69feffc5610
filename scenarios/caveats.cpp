#include "scenarios/caveats.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "scenarios/costs.hpp"
#include "scenarios/horizon.hpp"
#include "scenarios/human.hpp"
#include "scenarios/trend.hpp"

namespace evictsim::scenarios {

std::vector<std::string> caveats_of(const Result& result) {
  const Scenario& scenario = result.scenario;
  const sim::Summary& totals = result.outcome.totals;
  std::vector<std::string> notes;
  if (!scenario.trace.empty() && result.setup.config.maxmemory != Bytes{} &&
      totals.counters.evicted_keys() + totals.counters.rejected_writes == 0 && !totals.first_eviction)
    notes.push_back(
        fmt::format("In its {}, the trace never fills this maxmemory, so it cannot say what a full server would do.",
                    human(result.duration)));
  if (const Horizon last = last_appointment(scenario); last.at >= time_zero + result.duration)
    notes.push_back(
        fmt::format("The run's {} ends before {}, at {}.", human(result.duration), last.what, human(last.at)));
  const double growth = growth_of(result).late;
  if (const Horizon ttl = longest_ttl(scenario); ttl.at >= time_zero + result.duration && growth > 0)
    notes.push_back(fmt::format("The run's {} ends before {}, at {}, and the data still grows by {}.",
                                human(result.duration), ttl.what, human(ttl.at), hourly(growth)));
  if (scenario.primaries > 1 && scenario.sampling() > 1)
    notes.emplace_back(
        "A sample does not keep each hot key on its own node, so the nodes' shares of the requests are rough.");
  if (scenario.primaries > 1 && !scenario.version->cluster_has_databases &&
      std::ranges::any_of(scenario.families, [](const workloads::Family& family) { return family.database > 0; }))
    notes.push_back(fmt::format("A real cluster of {} has only database 0, and would refuse to select the others.",
                                scenario.version->name));
  if (!scenario.costs) notes.push_back(default_costs_note(*scenario.version));
  return notes;
}

}  // namespace evictsim::scenarios
