#include "scenarios/studies/size.hpp"

#include <algorithm>

#include "scenarios/job_size.hpp"
#include "scenarios/studies/rough_curve.hpp"
#include "workloads/input_error.hpp"
#include "workloads/server_files/presets.hpp"

namespace evictsim::scenarios {
namespace {

Plan plan_exact_runs(SizeRuns& runs, const std::vector<Changes>& rows, const Plan& rough) {
  constexpr double runs_for_each = 4;
  Laboratory& laboratory = runs.laboratory;
  std::vector<Measurement> near_answers;
  near_answers.reserve(runs.subjects.size());
  for (const SizeSubject& subject : runs.subjects) near_answers.push_back(near_answer(subject).run);
  const double count = runs_for_each * static_cast<double>(runs.subjects.size());
  const std::int64_t sampling =
      std::min({choose_sampling(laboratory, runs.criteria, near_answers, count), rough.sampling,
                std::max(laboratory.finest_sampling(), coarsest_sampling(laboratory.scenario(), rows))});
  refuse_if_too_long(laboratory.scenario(), count * laboratory.requests() / static_cast<double>(sampling));
  return {.sampling = sampling, .warmup = rough.warmup};
}

/// Makes the exact runs. A shard makes those of its own subjects or, if there are too few of these to go round, its
/// part of the runs that their searches are likely to ask for.
void close_in(SizeRuns& runs, Plan& plan) {
  auto& [laboratory, criteria, subjects] = runs;
  const std::int64_t shards_each = laboratory.shard().value_or(Shard{}).count / std::ssize(subjects);
  const int ahead = shards_each > 1 ? static_cast<int>(std::clamp<std::int64_t>(shards_each, 4, 16)) : 0;
  const std::vector<StudyTrial> error =
      error_trials(plan, at_size(subjects.front().changes, near_answer(subjects.front()).maxmemory));
  // Most sizes that lose a key do so soon after memory fills, and the rest of such a run would tell nothing more.
  Plan search = plan;
  if (criteria.forbids_losses()) search.until_lost = &criteria;
  std::vector<StudyTrial> first = runs.trials_at(search, [&](const SizeSearch& each) {
    return laboratory.shard() ? each.likely_sizes(ahead) : each.next_sizes();
  });
  first.insert_range(first.begin(), error);
  laboratory.measure_own_part(first);
  if (ahead > 0) return;

  subjects = laboratory.own_part(subjects);
  runs.search(search);
  if (!laboratory.shard()) plan.sampling_error = sampling_error_in(laboratory.measure(error));
}

/// A hit rate has already paid for the writes that were refused. A server that refuses them all would meet most other
/// bounds, such as on evictions, by holding nothing.
Refusals refusals_under(const std::vector<std::string>& requirements) {
  return std::ranges::all_of(requirements, &Requirement::is_on_hits, &Requirement::parse) ? Refusals::pass
                                                                                          : Refusals::fail;
}

void add_hardware(const Scenario& scenario, Sizing& sizing) {
  const std::optional<Bytes> maxmemory = sizing.rows[sizing.best].maxmemory();
  if (!maxmemory) return;
  sizing.host_ram = scenario.host.ram_for(*maxmemory);
  if (scenario.preset.empty()) return;
  const workloads::Preset preset = workloads::find_preset(scenario.preset);
  const auto node =
      std::ranges::find_if(preset.nodes, [&](auto& each) { return preset.maxmemory_of(each.memory) >= *maxmemory; });
  if (node != preset.nodes.end()) sizing.managed_node = node->name;
  sizing.outgrows_nodes = node == preset.nodes.end() && !preset.nodes.empty();
}

}  // namespace

std::optional<Sizing> find_size(const Study& study, Laboratory& laboratory) {
  laboratory.hold_setting("maxmemory");
  const Scenario& scenario = laboratory.scenario();
  const std::vector<Changes> rows = crossed(study.axes);
  if (std::ranges::contains(rows.front(), "maxmemory", &Change::name))
    throw workloads::InputError{"--vary", "size chooses maxmemory itself; to set sizes side by side, use compare"};
  const double growth = scenario.is_recorded() ? study.growth : 1;
  Sizing sizing{.criteria = {scenario, study.requirements, refusals_under(study.requirements)}};
  Criteria criteria = sizing.criteria;
  criteria.divide_amounts(growth);

  SizeRuns runs{laboratory, criteria};
  const std::size_t workloads = 1 + scenario.alternatives.size();
  for (const Changes& changes : rows)
    for (std::size_t index = 0; index < workloads; ++index)
      runs.subjects.push_back({.changes = changes, .alternative = index});
  sizing.curve_plan = plan_rough_curves(runs, rows);
  if (!draw_rough_curves(runs, sizing.curve_plan)) return std::nullopt;
  sizing.plan = plan_exact_runs(runs, rows, sizing.curve_plan);
  rehearse(runs, sizing.curve_plan, sizing.plan);
  close_in(runs, sizing.plan);
  if (laboratory.shard()) return std::nullopt;
  mend_rough_curves(runs, sizing.curve_plan, sizing.plan);
  runs.extend(sizing.plan, &SizeSearch::exact, &SizeSearch::doubtful_sizes);

  for (std::size_t first = 0; first < runs.subjects.size(); first += workloads)
    sizing.rows.push_back(sized_row(scenario, std::span{runs.subjects}.subspan(first, workloads), growth));
  const auto need = [](const SizedRow& row) {
    return std::tuple{!row.maxmemory(), row.refuses_writes(), row.maxmemory()};
  };
  sizing.best = std::ranges::min_element(sizing.rows, {}, need) - sizing.rows.begin();
  add_hardware(scenario, sizing);
  return sizing;
}

}  // namespace evictsim::scenarios
