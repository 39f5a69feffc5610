#include "scenarios/studies/workload.hpp"

#include <algorithm>
#include <cmath>

#include "scenarios/horizon.hpp"
#include "scenarios/studies/plan.hpp"

namespace evictsim::scenarios {
namespace {

void apply_growth(Scenario& scenario, double growth) {
  const auto grow_count = [&](std::int64_t& keys) {
    keys = std::llround(std::ceil(static_cast<double>(keys) * growth));
  };
  const auto grow = [&](std::vector<workloads::Family>& families) {
    for (workloads::Family& family : families) {
      grow_count(family.keys);
      family.rate *= growth;
      family.drift *= growth;
    }
  };
  grow(scenario.families);
  std::ranges::for_each(scenario.alternatives, grow);
  for (Event& event : scenario.events)
    if (auto* load = std::get_if<BulkLoad>(&event.action)) grow_count(load->keys), load->rate *= growth;
  if (auto& largest = scenario.evidence.largest_maxmemory) grow_count(largest->count);
}

/// A TTL shows only in a run that is longer, and so does an eviction age.
Duration telling_duration(const Scenario& row, const Criteria& criteria) {
  double seconds = 2 * to_seconds(longest_ttl(row).at);
  for (const Requirement& requirement : criteria.requirements())
    if (requirement.metric->name.starts_with("eviction_age")) seconds = std::max(seconds, 3 * requirement.bound);
  return from_seconds(std::ceil(std::min(seconds, to_seconds(sim::max_run_time))));
}

bool is_affordable(Scenario row, Duration duration, double requests) {
  row.duration = duration;
  return (!row.interval || duration / *row.interval <= sim::max_series_rows) &&
         synthetic_size(row).requests <= requests * static_cast<double>(row.sampling());
}

Duration duration_for(const Study& study, const Scenario& scenario) {
  const Criteria criteria{scenario, study.requirements};
  const std::vector<Changes> rows = crossed(study.axes);
  const double runs = std::max(study.kind == "size" ? 4.0 : 24.0, 3.0 * static_cast<double>(rows.size()));
  // Only a study that has something to guarantee is worth more than a few seconds.
  const double requests = affordable_requests / (study.requirements.empty() && !criteria.counts_every_key() ? 5 : 1);
  Duration longest{};
  for (const Changes& changes : rows) {
    const Scenario row = with_changes(scenario, changes);
    longest = std::max(longest, *row.end() - time_zero);
    const Duration telling = telling_duration(row, criteria);
    if (telling > longest && is_affordable(row, telling, requests / runs)) longest = telling;
  }
  return longest;
}

}  // namespace

Scenario workload_of(const Study& study) {
  Scenario scenario = study.scenario;
  if (!scenario.is_recorded()) apply_growth(scenario, study.growth);
  if (!scenario.duration && scenario.trace.empty()) scenario.duration = duration_for(study, scenario);
  return scenario;
}

}  // namespace evictsim::scenarios
