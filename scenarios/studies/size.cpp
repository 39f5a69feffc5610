#include "scenarios/studies/size.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>

#include "scenarios/job_size.hpp"
#include "workloads/input_error.hpp"
#include "workloads/server_files/presets.hpp"

namespace evictsim::scenarios {
namespace {

Changes at_size(Changes changes, Bytes maxmemory) {
  changes.push_back({"maxmemory", std::to_string(maxmemory.count)});
  return changes;
}

using SizeChooser = std::function<std::vector<Bytes>(const SizeSearch&)>;

std::vector<StudyTrial> trials_at(const Plan& plan, const std::vector<SizeSubject>& subjects,
                                  const SizeChooser& sizes_for) {
  std::vector<StudyTrial> trials;
  for (const SizeSubject& subject : subjects)
    for (const Bytes size : sizes_for(subject.search))
      trials.push_back(plan.trial(at_size(subject.changes, size), 0, subject.alternative));
  return trials;
}

SizePoint point_at(Bytes size, const Measurement& run, const Criteria& criteria) {
  SizePoint point{size, run, criteria.failures(run), criteria.slack(run)};
  for (const Loss& loss : criteria.losses(run)) point.losses = std::max({point.losses, loss.count, 1.0});
  return point;
}

/// Measures each subject at the sizes that `sizes_for` gives, into one of its curves. False if there were none.
bool extend(Laboratory& laboratory, const Plan& plan, const Criteria& criteria, std::vector<SizeSubject>& subjects,
            SizeCurve SizeSearch::* curve, const SizeChooser& sizes_for) {
  const std::vector<Measurement> runs = laboratory.measure(trials_at(plan, subjects, sizes_for));
  auto run = runs.begin();
  for (SizeSubject& subject : subjects) {
    SizeCurve& points = subject.search.*curve;
    for (const Bytes size : sizes_for(subject.search)) {
      const auto place = std::ranges::lower_bound(points, size, {}, &SizePoint::maxmemory);
      if (place == points.end() || place->maxmemory != size) points.insert(place, point_at(size, *run, criteria));
      ++run;
    }
  }
  return !runs.empty();
}

constexpr double curve_runs = 16;
constexpr double curve_requests = 1e5;  // In each of them.

/// Whether a curve's runs are long, and could be neither thinned nor abridged enough to afford many.
bool is_dear(Laboratory& laboratory, const Plan& rough) {
  const std::int64_t saving = rough.sampling * rough.abridgement.speed;
  return saving <= 2 * laboratory.finest_sampling() &&
         laboratory.requests() / static_cast<double>(saving) > curve_runs * curve_requests;
}

SizeChooser sizes_across(Laboratory& laboratory, const Plan& rough) {
  const std::vector shares = is_dear(laboratory, rough) ? std::vector{1. / 16, 0.25, 0.5}
                                                        : std::vector{1. / 256, 1. / 64, 1. / 32, 1. / 16, 0.09, 0.125,
                                                                      0.18,     0.25,    0.35,    0.5,     0.65, 0.8};
  return [shares](const SizeSearch& search) {
    std::vector<Bytes> sizes{search.most};
    for (const double share : shares)
      sizes.push_back(
          std::min(search.most, rounded_size(std::lerp(bytes_of(search.least), bytes_of(search.most), share))));
    return sizes;
  };
}

/// Where none passes, those on both sides of the closest: bounds that pull two ways may leave only a narrow range.
std::vector<Bytes> sizes_beside_closest(const SizeSearch& search) {
  const SizePoint* closest = &closest_of(search.rough, search.rough.back());
  if (first_passing(search.rough) != nullptr || closest == &search.rough.back()) return {};
  const auto halfway_to = [&](Bytes size) { return rounded_size((bytes_of(closest->maxmemory) + bytes_of(size)) / 2); };
  return {halfway_to(closest == search.rough.data() ? search.least : (closest - 1)->maxmemory),
          halfway_to((closest + 1)->maxmemory)};
}

/// Sizes between the last rough point that fails and the first that passes.
std::vector<Bytes> sizes_at_the_edge(const SizeSearch& search) {
  const SizePoint* passing = first_passing(search.rough);
  if (passing == nullptr) return {};
  const double high = bytes_of(passing->maxmemory);
  const double low = bytes_of(passing == search.rough.data() ? search.least : (passing - 1)->maxmemory);
  return {rounded_size(std::lerp(low, high, 1.0 / 3)), rounded_size(std::lerp(low, high, 2.0 / 3))};
}

/// Likewise, once more, where the slack jumps and so says nothing of where the edge lies.
std::vector<Bytes> sizes_at_a_jump(const SizeSearch& search) {
  return passes_where_losses_end(search.rough) ? sizes_at_the_edge(search) : std::vector<Bytes>{};
}

/// A thin run with no limit says how many keys there are, and so how thin a sample will do for the curve.
std::int64_t choose_curve_sampling(Laboratory& laboratory, const std::vector<Changes>& rows) {
  constexpr double curve_keys = 12'000;
  constexpr double fewest_curve_keys = 300;
  const double keys =
      pilot(laboratory, {at_size(rows.front(), {})}, curve_requests, fewest_curve_keys).front().most_keys;
  // The whole curve should cost no more than one run, even if that leaves it fewer keys.
  const std::int64_t sampling = std::max(
      laboratory.finest_sampling(),
      std::min(power_of_two_within(std::max(keys / curve_keys, std::min(curve_runs, keys / fewest_curve_keys))),
               power_of_two_within(laboratory.requests() / curve_requests)));
  refuse_if_too_long(laboratory.scenario(), curve_runs * static_cast<double>(rows.size()) * laboratory.requests() /
                                                static_cast<double>(sampling));
  return sampling;
}

std::vector<Measurement> measure_unlimited(Laboratory& laboratory, const Plan& plan,
                                           const std::vector<SizeSubject>& subjects) {
  return laboratory.measure(
      trials_at(plan, subjects, [](const SizeSearch& /*search*/) { return std::vector{Bytes{}}; }));
}

bool is_faithful(const Measurement& abridged, const Measurement& whole) {
  constexpr double widest_gap = 0.01;
  constexpr double widest_share = 0.05;
  const auto agree_on = [&](auto figure) {
    return std::abs(std::invoke(figure, abridged) - std::invoke(figure, whole)) <=
           widest_share * std::invoke(figure, whole);
  };
  const auto requests = [](const Measurement& run) {
    return run["keyspace_hits"] + run["keyspace_misses"] + run["writes"];
  };
  const bool hits_differ = std::abs(abridged["hit_rate"] - whole["hit_rate"]) > widest_gap;  // Not with no reads.
  return !hits_differ && agree_on(requests) && agree_on(&Measurement::most_keys) &&
         agree_on(&Measurement::fullest_node_bytes);
}

/// Where keys are too few to be thinned that far, the curve's runs are abridged: as much as leaves those with no limit
/// true to the whole ones.
Abridgement choose_abridgement(Laboratory& laboratory, const Criteria& criteria, std::int64_t sampling,
                               const std::vector<SizeSubject>& subjects, const std::vector<Measurement>& unlimited) {
  constexpr double cost_of_evicting = 4;  // A small server's run, over one with no limit.
  const auto thinning = static_cast<double>(sampling) / static_cast<double>(laboratory.finest_sampling());
  if (thinning >= curve_runs) return {};
  // Peaks are timed by the second, so a run must last for one.
  const double seconds = to_seconds(std::ranges::min_element(unlimited, {}, &Measurement::duration)->duration);
  const double requests = laboratory.requests() / static_cast<double>(sampling);
  const auto is_on_peak = [](const Requirement& each) { return each.metric->name == "peak_misses_per_s"; };
  Abridgement tried{.speed = power_of_two_within(
                        std::min({cost_of_evicting * curve_runs / thinning, requests / curve_requests, seconds})),
                    .keeps_peaks = std::ranges::any_of(criteria.requirements(), is_on_peak)};
  // A trace's bursts would shrink to less than a second, and lose their height.
  if (tried.keeps_peaks && laboratory.scenario().is_recorded()) return {};
  for (; tried.speed > 1 && laboratory.can_abridge(tried.speed); tried.speed /= 2) {
    const Plan plan{.sampling = sampling, .abridgement = tried};
    if (std::ranges::equal(measure_unlimited(laboratory, plan, subjects), unlimited, is_faithful)) return tried;
  }
  return {};
}

/// Runs with no limit say how much memory there is to use, and so where to look.
std::vector<Measurement> survey(Laboratory& laboratory, std::vector<SizeSubject>& subjects, std::int64_t sampling) {
  constexpr double headroom = 1.03;
  std::vector<Measurement> runs = measure_unlimited(laboratory, {.sampling = sampling}, subjects);
  for (const auto& [subject, run] : std::views::zip(subjects, runs)) {
    const Scenario row = with_changes(laboratory.scenario(), subject.changes);
    SizeSearch& search = subject.search;
    search.least = row.startup_memory.value_or(row.version->startup_memory);
    search.most = rounded_size(headroom * std::max(run.fullest_node_bytes, bytes_of(search.least)));
    search.has_key_limit = config_of(row).max_keys != 0;
  }
  return runs;
}

/// The first size that passes on the rough curve, or else its largest.
const SizePoint& near_answer(const SizeSubject& subject) {
  const SizePoint* passing = first_passing(subject.search.rough);
  return passing != nullptr ? *passing : subject.search.rough.back();
}

/// Draws the rough curves, and chooses the sample for the exact runs. False for a shard that stops there: where keys
/// are too few to be thinned, these curves are most of the work.
bool draw_rough_curves(Laboratory& laboratory, const Criteria& criteria, std::vector<SizeSubject>& subjects,
                       const std::vector<Changes>& rows, Sizing& sizing) {
  constexpr double exact_runs = 4;
  const Plan& rough = sizing.curve_plan;
  if (laboratory.shard() && rough.abridgement.speed == 1 && rough.sampling <= 2 * laboratory.finest_sampling()) {
    laboratory.measure_own_part(trials_at(rough, subjects, sizes_across(laboratory, rough)));
    return false;
  }
  const auto add = [&](const SizeChooser& sizes_for) {
    extend(laboratory, rough, criteria, subjects, &SizeSearch::rough, sizes_for);
  };
  add(sizes_across(laboratory, rough));
  for (int round = 0; round < 3; ++round) add(sizes_beside_closest);
  // Aiming the exact runs is worth it only with runs that cost much less.
  if (!is_dear(laboratory, rough)) {
    add(sizes_at_the_edge);
    add(sizes_at_a_jump);
  }

  std::vector<Measurement> near_answers;
  near_answers.reserve(subjects.size());
  for (const SizeSubject& subject : subjects) near_answers.push_back(near_answer(subject).run);
  const double runs = exact_runs * static_cast<double>(subjects.size());
  sizing.plan.sampling =
      std::min({choose_sampling(laboratory, criteria, near_answers, runs), rough.sampling,
                std::max(laboratory.finest_sampling(), coarsest_sampling(laboratory.scenario(), rows))});
  refuse_if_too_long(laboratory.scenario(), runs * laboratory.requests() / static_cast<double>(sizing.plan.sampling));
  return true;
}

/// Draws the rough curves again, from more of the time and then from more keys, for as long as the exact runs belie
/// one.
void mend_rough_curves(Laboratory& laboratory, const Criteria& criteria, std::vector<SizeSubject>& subjects,
                       Sizing& sizing) {
  constexpr std::int64_t more_keys = 4;
  constexpr std::int64_t more_time = 8;
  Plan& rough = sizing.curve_plan;
  std::int64_t& speed = rough.abridgement.speed;
  while ((rough.sampling > sizing.plan.sampling || speed > 1) &&
         std::ranges::any_of(subjects, &SizeSearch::belies_rough_curve, &SizeSubject::search)) {
    if (speed > 1)
      speed = std::max<std::int64_t>(1, speed / more_time);
    else
      rough.sampling = std::max(sizing.plan.sampling, rough.sampling / more_keys);
    survey(laboratory, subjects, rough.sampling);
    for (SizeSubject& subject : subjects) subject.search.rough.clear();
    extend(laboratory, rough, criteria, subjects, &SizeSearch::rough, sizes_across(laboratory, rough));
  }
}

/// Makes the exact runs. A shard makes those of its own subjects or, if there are too few of these to go round, its
/// part of the runs that their searches are likely to ask for.
void close_in(Laboratory& laboratory, const Criteria& criteria, std::vector<SizeSubject>& subjects, Plan& plan) {
  const std::int64_t shards_each = laboratory.shard().value_or(Shard{}).count / std::ssize(subjects);
  const int ahead = shards_each > 1 ? static_cast<int>(std::clamp<std::int64_t>(shards_each, 4, 16)) : 0;
  const std::vector<StudyTrial> error =
      error_trials(plan, at_size(subjects.front().changes, near_answer(subjects.front()).maxmemory));
  // Most sizes that lose a key do so soon after memory fills, and the rest of such a run would tell nothing more.
  Plan search = plan;
  if (criteria.forbids_losses()) search.until_lost = &criteria;
  std::vector<StudyTrial> first = trials_at(search, subjects, [&](const SizeSearch& each) {
    return laboratory.shard() ? each.likely_sizes(ahead) : each.next_sizes();
  });
  first.insert_range(first.begin(), error);
  laboratory.measure_own_part(first);
  if (ahead > 0) return;

  subjects = laboratory.own_part(subjects);
  while (extend(laboratory, search, criteria, subjects, &SizeSearch::exact, &SizeSearch::next_sizes))
    std::ranges::for_each(subjects, &SizeSearch::look_higher_if_full, &SizeSubject::search);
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

  std::vector<SizeSubject> subjects;
  for (const Changes& changes : rows)
    for (std::size_t index = 0; index <= scenario.alternatives.size(); ++index)
      subjects.push_back({.changes = changes, .alternative = index});
  Plan& rough = sizing.curve_plan;
  rough.sampling = choose_curve_sampling(laboratory, rows);
  const std::vector<Measurement> unlimited = survey(laboratory, subjects, rough.sampling);
  rough.warmup = sizing.plan.warmup = choose_warmup(scenario, {unlimited.front()});
  rough.abridgement = choose_abridgement(laboratory, criteria, rough.sampling, subjects, unlimited);
  if (!draw_rough_curves(laboratory, criteria, subjects, rows, sizing)) return std::nullopt;
  close_in(laboratory, criteria, subjects, sizing.plan);
  if (laboratory.shard()) return std::nullopt;
  mend_rough_curves(laboratory, criteria, subjects, sizing);
  extend(laboratory, sizing.plan, criteria, subjects, &SizeSearch::exact, &SizeSearch::doubtful_sizes);

  const std::size_t workloads = 1 + scenario.alternatives.size();
  for (std::size_t first = 0; first < subjects.size(); first += workloads)
    sizing.rows.push_back(sized_row(scenario, std::span{subjects}.subspan(first, workloads), growth));
  const auto need = [](const SizedRow& row) {
    return std::tuple{!row.maxmemory(), row.refuses_writes(), row.maxmemory()};
  };
  sizing.best = std::ranges::min_element(sizing.rows, {}, need) - sizing.rows.begin();
  add_hardware(scenario, sizing);
  return sizing;
}

}  // namespace evictsim::scenarios
