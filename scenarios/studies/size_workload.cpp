#include "scenarios/studies/size_workload.hpp"

#include <algorithm>
#include <cmath>

#include "scenarios/studies/requirement.hpp"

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

/// Keys that must not be lost pile up for a whole TTL, and an eviction age shows only in a run that is longer.
Duration telling_duration(const Scenario& scenario, const Criteria& criteria) {
  constexpr double most_seconds = 60 * 86'400;
  double seconds = to_seconds(*scenario.end());
  for (const workloads::Family& family : scenario.families)
    if (criteria.keeps_whole(family.owner())) seconds = std::max(seconds, 2 * workloads::quantile_of(family.ttl, 0.99));
  for (const Requirement& requirement : criteria.requirements())
    if (requirement.metric->name.starts_with("eviction_age")) seconds = std::max(seconds, 3 * requirement.bound);
  return from_seconds(std::ceil(std::min(seconds, most_seconds)));
}

}  // namespace

Scenario workload_of(const Study& study) {
  Scenario scenario = study.scenario;
  if (study.kind != "size" || scenario.is_recorded()) return scenario;
  apply_growth(scenario, study.growth);
  if (!scenario.duration) scenario.duration = telling_duration(scenario, {scenario, study.requirements});
  return scenario;
}

}  // namespace evictsim::scenarios
