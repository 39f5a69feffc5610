#include "scenarios/studies/rough_curve.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>

#include "scenarios/job_size.hpp"

namespace evictsim::scenarios {
namespace {

constexpr double curve_runs = 16;
constexpr double curve_requests = 1e5;     // In each of them.
constexpr double fewest_curve_keys = 300;  // With fewer, a run is too rough to aim by.

/// Whether a curve's runs are long, and could be neither thinned nor abridged enough to afford many.
bool is_dear(Laboratory& laboratory, const Plan& rough) {
  const std::int64_t saving = rough.sampling * rough.speed;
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

std::vector<Measurement> measure_unlimited(SizeRuns& runs, const Plan& plan) {
  return runs.laboratory.measure(
      runs.trials_at(plan, [](const SizeSearch& /*search*/) { return std::vector{Bytes{}}; }));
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

/// The speed that brings a curve at this sampling down to the cost of one run, or as near as its runs bear.
std::int64_t highest_speed(Laboratory& laboratory, std::int64_t sampling, Duration duration) {
  constexpr double cost_of_evicting = 4;  // A small server's run, over one with no limit.
  const auto thinning = static_cast<double>(sampling) / static_cast<double>(laboratory.finest_sampling());
  if (thinning >= curve_runs) return 1;
  const double requests = laboratory.requests() / static_cast<double>(sampling);
  // A server's clock ticks by the second, so a run must last for one.
  return power_of_two_within(
      std::min({cost_of_evicting * curve_runs / thinning, requests / curve_requests, to_seconds(duration)}));
}

/// Where keys are too few to be thinned that far, the curve's runs are abridged: as much as leaves those with no limit
/// true to the whole ones.
std::int64_t choose_speed(SizeRuns& runs, std::int64_t sampling, const std::vector<Measurement>& unlimited) {
  const Duration duration = std::ranges::min_element(unlimited, {}, &Measurement::duration)->duration;
  for (Plan plan{.sampling = sampling, .speed = highest_speed(runs.laboratory, sampling, duration)};
       plan.speed > 1 && runs.laboratory.can_abridge(plan.speed); plan.speed /= 2)
    if (std::ranges::equal(measure_unlimited(runs, plan), unlimited, is_faithful)) return plan.speed;
  return 1;
}

/// Runs with no limit say how much memory there is to use, and so where to look.
std::vector<Measurement> survey(SizeRuns& runs, std::int64_t sampling) {
  constexpr double headroom = 1.03;
  std::vector<Measurement> unlimited = measure_unlimited(runs, {.sampling = sampling});
  for (const auto& [subject, run] : std::views::zip(runs.subjects, unlimited)) {
    const Scenario row = with_changes(runs.laboratory.scenario(), subject.changes);
    SizeSearch& search = subject.search;
    search.least = row.startup_memory.value_or(row.version->startup_memory);
    search.most = rounded_size(headroom * std::max(run.fullest_node_bytes, bytes_of(search.least)));
    search.has_key_limit = config_of(row).max_keys != 0;
  }
  return unlimited;
}

}  // namespace

Plan plan_rough_curves(SizeRuns& runs, const std::vector<Changes>& rows) {
  const std::int64_t sampling = choose_curve_sampling(runs.laboratory, rows);
  const std::vector<Measurement> unlimited = survey(runs, sampling);
  return {.sampling = sampling,
          .warmup = choose_warmup(runs.laboratory.scenario(), {unlimited.front()}),
          .speed = choose_speed(runs, sampling, unlimited)};
}

bool draw_rough_curves(SizeRuns& runs, const Plan& rough) {
  Laboratory& laboratory = runs.laboratory;
  if (laboratory.shard() && rough.speed == 1 && rough.sampling <= 2 * laboratory.finest_sampling()) {
    laboratory.measure_own_part(runs.trials_at(rough, sizes_across(laboratory, rough)));
    return false;
  }
  const auto add = [&](const SizeChooser& sizes_for) { runs.extend(rough, &SizeSearch::rough, sizes_for); };
  add(sizes_across(laboratory, rough));
  for (int round = 0; round < 3; ++round) add(sizes_beside_closest);
  // Aiming the exact runs is worth it only with runs that cost much less.
  if (!is_dear(laboratory, rough)) {
    add(sizes_at_the_edge);
    add(sizes_at_a_jump);
  }
  return true;
}

const SizePoint& near_answer(const SizeSubject& subject) {
  const SizePoint* passing = first_passing(subject.search.rough);
  return passing != nullptr ? *passing : subject.search.rough.back();
}

void rehearse(SizeRuns& runs, const Plan& rough, const Plan& exact) {
  constexpr std::int64_t least_speed = 16;
  const auto needs_it = [&](const SizeSubject& subject) {
    return near_answer(subject).run.most_keys < fewest_curve_keys * static_cast<double>(rough.sampling) &&
           first_passing(subject.search.rough) != nullptr && !passes_where_losses_end(subject.search.rough);
  };
  if (!std::ranges::all_of(runs.subjects, needs_it)) return;
  Plan plan = exact;
  plan.speed = highest_speed(runs.laboratory, exact.sampling, near_answer(runs.subjects.front()).run.duration);
  if (plan.speed < least_speed || !runs.laboratory.can_abridge(plan.speed)) return;
  SizeRuns rehearsal = runs;
  rehearsal.search(plan);
  for (const auto& [subject, rehearsed] : std::views::zip(runs.subjects, rehearsal.subjects))
    if (const SizePoint* answer = first_passing(rehearsed.search.exact)) subject.search.rehearsed = answer->maxmemory;
}

void mend_rough_curves(SizeRuns& runs, Plan& rough, const Plan& exact) {
  constexpr std::int64_t more_keys = 4;
  constexpr std::int64_t more_time = 8;
  while ((rough.sampling > exact.sampling || rough.speed > 1) &&
         std::ranges::any_of(runs.subjects, &SizeSearch::belies_rough_curve, &SizeSubject::search)) {
    if (rough.speed > 1)
      rough.speed = std::max<std::int64_t>(1, rough.speed / more_time);
    else
      rough.sampling = std::max(exact.sampling, rough.sampling / more_keys);
    survey(runs, rough.sampling);
    for (SizeSubject& subject : runs.subjects) subject.search.rough.clear();
    runs.extend(rough, &SizeSearch::rough, sizes_across(runs.laboratory, rough));
  }
}

}  // namespace evictsim::scenarios
