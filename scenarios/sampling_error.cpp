#include "scenarios/sampling_error.hpp"

#include <algorithm>

#include "scenarios/job_size.hpp"
#include "scenarios/metrics.hpp"
#include "scenarios/statistics.hpp"

namespace evictsim::scenarios {

void add_sampling_errors(Result& result, std::span<const Result> parts) {
  const auto margin_of = [&](std::string_view name) {
    std::vector<double> values(parts.size());
    std::ranges::transform(parts, values.begin(), [&](const Result& part) { return metric(name).of(part).value; });
    return estimate_from(values).margin;
  };
  if (const auto reads = static_cast<double>(result.outcome.totals.counters.reads()); reads > 0)
    result.sampling_error = margin_of("keyspace_misses") / reads;
  for (const std::string_view name : {"evicted_keys", "expired_keys", "mean_stale_bytes"})
    if (const double value = metric(name).of(result).value; value > 0)
      result.sampling_margins.push_back({name, margin_of(name) / value});
}

bool is_swung_by_hot_keys(const Result& result) {
  constexpr double half_a_point = 0.005;
  const sim::Summary& totals = result.outcome.totals;
  const auto keys = static_cast<double>(totals.gauges.keys);
  // The keys at the end may be well under their peak, so half of a fair sample counts.
  return !result.scenario.trace.empty() && result.scenario.can_be_reread() && totals.counters.rejected_writes > 0 &&
         result.sampling_error > half_a_point && keys <= keys_without_sampling &&
         seconds_for(result.scenario, static_cast<double>(commands_of(totals))) <= most_unasked_seconds &&
         2 * keys >= keys_for_a_fair_sample * static_cast<double>(result.setup.sampling);
}

}  // namespace evictsim::scenarios
