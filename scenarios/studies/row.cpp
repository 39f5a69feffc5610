#include "scenarios/studies/row.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace evictsim::scenarios {
namespace {

/// For a row that passes on average: the failures of its worst seed, and how many seeds fail.
std::vector<std::string> failures_by_chance(const std::vector<Measurement>& seeds, const Criteria& criteria) {
  std::vector<std::string> phrases =
      criteria.failures(*std::ranges::min_element(seeds, {}, [&](const auto& run) { return criteria.slack(run); }));
  if (phrases.empty()) return phrases;
  const auto failing = std::ranges::count_if(seeds, [&](const auto& run) { return !criteria.failures(run).empty(); });
  phrases.back() += fmt::format(" on {} of {} seeds", failing, seeds.size());
  return phrases;
}

}  // namespace

Estimate Row::estimate(std::string_view metric_name) const {
  std::vector<double> samples(seeds.size());
  std::ranges::transform(seeds, samples.begin(), [&](const Measurement& run) { return run[metric_name]; });
  return estimate_from(samples);
}

Estimate Row::difference(const Row& baseline, std::string_view metric_name) const {
  std::vector<double> samples(seeds.size());
  std::ranges::transform(seeds, baseline.seeds, samples.begin(), [&](const Measurement& run, const Measurement& base) {
    return run[metric_name] - base[metric_name];
  });
  return estimate_from(samples);
}

std::pair<double, double> Row::range(std::string_view metric_name) const {
  const auto [least, most] =
      std::ranges::minmax_element(workloads, {}, [&](const Measurement& run) { return run[metric_name]; });
  return {(*least)[metric_name], (*most)[metric_name]};
}

std::vector<StudyTrial> trials_for(const Scenario& scenario, const Plan& plan, const std::vector<Changes>& rows,
                                   int first_seed) {
  std::vector<StudyTrial> trials;
  for (const Changes& changes : rows) {
    for (int seed = 0; seed < plan.seeds; ++seed) trials.push_back(plan.trial(changes, first_seed + seed));
    for (std::size_t index = 1; index <= scenario.alternatives.size(); ++index)
      trials.push_back(plan.trial(changes, first_seed, index));
  }
  return trials;
}

std::vector<Row> measure_rows(Laboratory& laboratory, const Plan& plan, const Criteria& criteria,
                              const std::vector<Changes>& rows, int first_seed) {
  std::vector<Measurement> runs = laboratory.measure(trials_for(laboratory.scenario(), plan, rows, first_seed));
  auto next = runs.begin();
  std::vector<Row> measured;
  for (const Changes& changes : rows) {
    Row row{.changes = changes, .slack = 1};
    for (int seed = 0; seed < plan.seeds; ++seed) row.seeds.push_back(std::move(*next++));
    row.workloads.push_back(mean_of(row.seeds));
    while (row.workloads.size() <= laboratory.scenario().alternatives.size())
      row.workloads.push_back(std::move(*next++));
    for (const Measurement& run : row.workloads) {
      row.slack = std::min(row.slack, criteria.slack(run));
      if (row.passes()) row.failures = criteria.failures(run);
    }
    for (const Measurement& run : row.seeds) row.slack = std::min(row.slack, criteria.slack(run));
    if (row.passes()) row.failures = failures_by_chance(row.seeds, criteria);
    measured.push_back(std::move(row));
  }
  return measured;
}

Effect effect_on(const Concern& concern, const Row& row, const Row& baseline) {
  const Measurement& base = baseline.mean();
  const double useful =
      std::max(concern.least_share * base[concern.metric],
               concern.least_amount * (concern.scale_metric.empty() ? 1 : base[concern.scale_metric]));
  const auto [change, margin] = row.difference(baseline, concern.metric);
  if (!(std::abs(change) > useful))
    return std::abs(change) + margin > 2 * useful && useful > 0 ? Effect::unclear : Effect::none;
  if (margin >= std::abs(change)) return Effect::unclear;
  for (std::size_t index = 1; index < row.workloads.size(); ++index)
    if (change * (row.workloads[index][concern.metric] - baseline.workloads[index][concern.metric]) < 0)
      return Effect::unclear;
  return change < 0 ? Effect::better : Effect::worse;
}

double net_gain(const Row& row, const Row& baseline) {
  constexpr double most_units = 4;
  double gain = 0;
  for (const Concern& concern : concerns) {
    const Effect effect = effect_on(concern, row, baseline);
    if (effect != Effect::better && effect != Effect::worse) continue;
    const double units = std::log(baseline.mean()[concern.metric] / row.mean()[concern.metric]) / concern.least_share;
    const double limit = &concern == concerns.data() ? 1 / concern.least_share : most_units;
    gain += std::clamp(units, -limit, limit);
  }
  return gain;
}

}  // namespace evictsim::scenarios
