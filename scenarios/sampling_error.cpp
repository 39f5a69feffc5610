#include "scenarios/sampling_error.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "scenarios/job_size.hpp"
#include "scenarios/metrics.hpp"
#include "scenarios/statistics.hpp"

namespace evictsim::scenarios {
namespace {

/// Whether the sample had keys enough to be relied on, and a run of all of them fits in memory and in this much CPU.
bool may_give_way(const Result& result, double seconds) {
  const Scenario& scenario = result.scenario;
  std::int64_t keys = result.outcome.totals.gauges.keys;
  std::int64_t commands = commands_of(result.outcome.totals);
  for (const sim::Reading& row : result.outcome.series) {
    keys = std::max(keys, row.gauges.keys);
    commands = std::max(commands, commands_of(row));
  }
  const auto workloads = static_cast<std::int64_t>(1 + scenario.alternatives.size());
  // A share is rounded to a power of two, so one that was meant to be fair may keep little over half as many keys.
  return static_cast<double>(2 * keys) >= keys_for_a_fair_sample * static_cast<double>(result.setup.sampling) &&
         std::max(static_cast<double>(keys), synthetic_size(scenario).resident_keys) <= keys_without_sampling &&
         scenario.can_be_reread() && seconds_for(scenario, static_cast<double>(workloads * commands)) <= seconds;
}

}  // namespace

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

std::optional<std::string> reason_to_run_whole(const Result& result) {
  if (result.setup.sampling == 1) return std::nullopt;
  constexpr double half_a_point = 0.005;
  constexpr double widest_margin = 0.05;
  // What is likely to be close enough is not worth a long wait to one who asked for a sample.
  constexpr double patience_seconds = 60;
  // A sample can only estimate how long the hottest keys wait to get in, and its parts all share that estimate's bias.
  if (result.outcome.totals.counters.rejected_writes > 0 &&
      may_give_way(result, result.sampling_error > half_a_point ? most_unasked_seconds : patience_seconds))
    return "the server refuses writes, and a sample can only estimate how long its hot keys wait to get in";
  // A count can be biased too: a sample's memory swings further than the whole's, and a node that only just fills
  // evicts on every swing up.
  const auto worst = std::ranges::max_element(result.sampling_margins, {}, &SamplingMargin::share);
  if (worst != result.sampling_margins.end() && worst->share > widest_margin && may_give_way(result, patience_seconds))
    return fmt::format("the sample left {} uncertain by {}", worst->metric, human(share(worst->share)));
  return std::nullopt;
}

}  // namespace evictsim::scenarios
