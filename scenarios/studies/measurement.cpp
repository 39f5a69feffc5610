#include "scenarios/studies/measurement.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "scenarios/findings.hpp"
#include "scenarios/metrics.hpp"
#include "scenarios/trend.hpp"

namespace evictsim::scenarios {
namespace {

/// A hit rate that never settles may be following its workload, so a cache also counts as warm once it has replaced
/// all of its keys several times over.
Duration cold_start_of(const Result& result) {
  constexpr std::int64_t turnovers = 8;
  if (result.settled_at == time_zero) return 0s;
  Instant warm = result.settled_at.value_or(time_zero + result.duration / 2);
  for (const sim::Reading& row : result.outcome.series)
    if (row.counters.evicted_keys() + row.counters.expired_keys() > turnovers * row.gauges.keys)
      warm = std::min(warm, row.time);
  return warm - time_zero;
}

/// A cold cache's misses only fall, so a sharp rise is the workload's doing.
Duration first_surge_of(const Result& result) {
  constexpr double deviations = 4;
  const std::vector<sim::Reading>& series = result.outcome.series;
  const auto misses_in = [&](std::size_t row) {
    const std::int64_t before = row == 0 ? 0 : series[row - 1].counters.keyspace_misses;
    return static_cast<double>(series[row].counters.keyspace_misses - before) /
           static_cast<double>(result.setup.sampling);
  };
  double later_peak = 0;
  for (std::size_t row = series.size() / 2; row < series.size(); ++row)
    later_peak = std::max(later_peak, misses_in(row));
  std::size_t calmest = 0;
  for (std::size_t row = 1; row < series.size() / 2; ++row) {
    const double surely = misses_in(row) - deviations * std::sqrt(misses_in(row));
    if (surely > 2 * misses_in(calmest) && surely > later_peak) return series[calmest].time - time_zero;
    if (misses_in(row) < misses_in(calmest)) calmest = row;
  }
  return result.duration;
}

void average(Figures& mean, const std::vector<const Figures*>& runs) {
  for (std::size_t index = 0; index < mean.size(); ++index) {
    double sum = 0;
    int count = 0;
    for (const Figures* run : runs)
      if (!std::isnan((*run)[index])) sum += (*run)[index], ++count;
    mean[index] = count == 0 ? no_value : sum / count;
  }
}

}  // namespace

Quantity Measurement::get(std::string_view metric_name, std::string_view family) const {
  const Metric& row = metric(metric_name);
  const std::ptrdiff_t index = &row - metrics().data();
  if (family.empty()) return {totals[index], row.unit};
  const auto found = std::ranges::find(families, family, &FamilyFigures::name);
  return {found == families.end() ? no_value : found->figures[index], row.unit};
}

bool Measurement::fills_memory() const {
  return !std::isnan(get("first_eviction_s").value) || !std::isnan(get("first_rejected_write_s").value);
}

bool Measurement::outgrows_limit() const {
  const double limit = (*this)["maxmemory"];
  return growth > 0 && limit > 0 && (*this)["used_memory"] + 10 * growth * to_seconds(duration) > limit;
}

std::ptrdiff_t Measurement::count_findings(std::string_view id) const {
  return std::ranges::count(findings, id, &Finding::id);
}

Measurement measurement_of(const Result& result) {
  Measurement measurement{.findings = result.is_cut_short ? std::vector<Finding>{} : findings_of(result),
                          .notes = result.notes,
                          .duration = result.duration,
                          .cold_start = cold_start_of(result),
                          .first_surge = first_surge_of(result),
                          .has_settled = result.settled_at.has_value(),
                          .is_cut_short = result.is_cut_short,
                          .is_extended = result.setup.speed > 1,
                          .most_keys = static_cast<double>(result.outcome.totals.gauges.keys),
                          .fullest_node_bytes = static_cast<double>(result.host.peak_used_memory.count),
                          .growth = growth_of(result).late,
                          .sampling_error = result.sampling_error,
                          .sampling = result.setup.sampling};
  for (const sim::Reading& row : result.outcome.series)
    measurement.most_keys = std::max(measurement.most_keys, static_cast<double>(row.gauges.keys));
  for (const Metric& row : metrics()) measurement.totals.push_back(row.of(result).value);
  for (const auto& [name, family] : std::views::zip(result.family_names, result.outcome.families)) {
    Figures figures;
    for (const Metric& row : metrics()) figures.push_back(row.in_families() ? row.of(family).value : no_value);
    measurement.families.push_back({name, std::move(figures)});
  }
  return measurement;
}

Measurement mean_of(const std::vector<Measurement>& runs) {
  Measurement mean = runs.front();
  mean.findings = std::ranges::max_element(runs, {}, [](const Measurement& run) {
                    return run.findings.empty() ? std::nullopt : std::optional{run.findings.front().severity};
                  })->findings;
  std::vector<const Figures*> figures(runs.size());
  std::ranges::transform(runs, figures.begin(), [](const Measurement& run) { return &run.totals; });
  average(mean.totals, figures);
  for (std::size_t family = 0; family < mean.families.size(); ++family) {
    figures.clear();
    for (const Measurement& run : runs)
      if (family < run.families.size()) figures.push_back(&run.families[family].figures);
    average(mean.families[family].figures, figures);
  }
  mean.has_settled = 2 * std::ranges::count(runs, true, &Measurement::has_settled) >= std::ssize(runs);
  return mean;
}

}  // namespace evictsim::scenarios
