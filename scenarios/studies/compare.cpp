#include "scenarios/studies/compare.hpp"

#include <algorithm>

namespace evictsim::scenarios {
namespace {

std::vector<Changes> rows_to_compare(const Study& study) {
  std::vector<std::string> axes = study.axes;
  if (axes.empty()) axes.push_back(policy_axis(study.scenario));
  if (study.with_yardsticks) {
    auto policies =
        std::ranges::find_if(axes, [](const std::string& axis) { return axis.starts_with("maxmemory-policy="); });
    if (policies == axes.end())
      policies =
          axes.insert(policies, "maxmemory-policy=" + std::string{config_of(study.scenario).maxmemory_policy.name});
    for (const sim::Policy& policy : sim::policies)
      if (policy.is_yardstick() && !policies->contains(policy.name)) policies->append(",").append(policy.name);
  }
  return crossed(axes);
}

ComparedRow compared_row(const Scenario& scenario, Row row) {
  const Scenario own = with_changes(scenario, row.changes);
  const sim::Config config = config_of(own);
  return {std::move(row), config.maxmemory_policy.is_yardstick(), !own.node_evidence().covers(config.maxmemory)};
}

std::optional<std::size_t> best_of(const std::vector<ComparedRow>& rows) {
  const bool has_real_row = !std::ranges::all_of(rows, &ComparedRow::is_yardstick);
  std::optional<std::size_t> best;
  const auto betters = [&](const ComparedRow& row, const ComparedRow& other) {
    const bool is_risky = row.endangers_locks(rows.front());
    return is_risky == other.endangers_locks(rows.front()) ? net_gain(row, other) > 0 : !is_risky;
  };
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const ComparedRow& row = rows[index];
    if (row.passes() && row.is_yardstick != has_real_row && !row.is_past_evidence &&
        (!best || betters(row, rows[*best])))
      best = index;
  }
  return best;
}

}  // namespace

std::optional<Comparison> compare(const Study& study, Laboratory& laboratory) {
  const std::vector<Changes> rows = rows_to_compare(study);
  Comparison comparison{.criteria = {study.scenario, study.requirements}};
  Plan& plan = comparison.plan =
      plan_study(laboratory, study, comparison.criteria, rows, static_cast<double>(rows.size()));

  const std::vector<StudyTrial> error = error_trials(plan, rows.front());
  std::vector<StudyTrial> trials = trials_for(study.scenario, plan, rows);
  // Neighbours then have the same requests, and a shard's share of them can still be generated together.
  std::ranges::stable_sort(trials, {},
                           [](const StudyTrial& trial) { return std::pair{trial.alternative, trial.seed}; });
  trials.insert_range(trials.begin(), error);
  laboratory.measure_own_part(trials);
  if (laboratory.shard()) return std::nullopt;

  plan.sampling_error = sampling_error_in(laboratory.measure(error));
  for (Row& row : measure_rows(laboratory, plan, comparison.criteria, rows))
    comparison.rows.push_back(compared_row(study.scenario, std::move(row)));
  comparison.best = best_of(comparison.rows);
  return comparison;
}

}  // namespace evictsim::scenarios
