#include "scenarios/studies/plan.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "scenarios/job_size.hpp"

namespace evictsim::scenarios {
namespace {

double fewest_keys(const std::vector<Measurement>& runs) {
  return std::ranges::min_element(runs, {}, &Measurement::most_keys)->most_keys;
}

/// The first time that the scenario does something on purpose, or the last if it repeats, which no warm-up may hide.
Instant first_incident(const Scenario& scenario, Instant end) {
  Instant first = never;
  const auto consider = [&](Instant time) {
    if (time > time_zero) first = std::min(first, time);
  };
  const auto last_time = [&](Instant at, Duration every) {
    return at + every * (std::max(end - 1ns - at, 0ns) / every);
  };
  for (const Event& event : scenario.events) first = std::min(first, event.at);
  for (const workloads::Family& family : scenario.families) {
    consider(family.start);
    consider(family.end.value_or(never));
    for (const workloads::Burst& burst : family.bursts)
      first = std::min(first, burst.every ? last_time(burst.at, *burst.every) : burst.at);
    if (family.daily)
      first = std::min(first, last_time(time_zero + (family.daily->peak_at - time_zero) % family.daily->period,
                                        family.daily->period));
    // Jitter, which a study may vary, can bring a shared deadline forward to any time.
    if (family.expire_at || (family.preload && workloads::mean_of(family.ttl) > 0)) first = time_zero;
  }
  return first;
}

}  // namespace

std::int64_t power_of_two_within(double limit) {
  return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(std::clamp(limit, 1.0, 0x1p19))));
}

std::int64_t coarsest_sampling(const Scenario& scenario, const std::vector<Changes>& rows) {
  std::int64_t coarsest = std::numeric_limits<std::int64_t>::max();
  for (const Changes& changes : rows) {
    const Scenario row = with_changes(scenario, changes);
    for (std::size_t index = 0; index <= row.alternatives.size(); ++index)
      coarsest = std::min(coarsest, coarsest_sampling(row.with_alternative(index)));
  }
  return coarsest;
}

std::vector<Measurement> pilot(Laboratory& laboratory, const std::vector<Changes>& rows, double requests,
                               double least_keys) {
  std::int64_t sampling = power_of_two_within(laboratory.requests() / requests);
  while (true) {
    sampling = std::max(sampling, laboratory.finest_sampling());
    std::vector<StudyTrial> trials;
    trials.reserve(rows.size());
    for (const Changes& changes : rows) trials.push_back({.changes = changes, .sampling = sampling});
    std::vector<Measurement> runs = laboratory.measure(trials);
    // A very thin sample may have found no keys by chance, so the steps down are bounded, unless that would
    // make a run that costs nearly as much as the whole.
    const std::int64_t bound = sampling / 64 > 4 ? sampling / 64 : 1;
    const std::int64_t enough = std::max(power_of_two_within(fewest_keys(runs) / least_keys), bound);
    if (enough >= sampling || sampling == laboratory.finest_sampling()) return runs;
    sampling = enough;
  }
}

Duration choose_warmup(const Scenario& scenario, const std::vector<Measurement>& runs) {
  if (scenario.warmup) return *scenario.warmup;
  Duration warmup = std::ranges::max_element(runs, {}, &Measurement::cold_start)->cold_start;
  const Duration duration = std::ranges::min_element(runs, {}, &Measurement::duration)->duration;
  // A dump brings its own warm cache, and its own deadlines, which may well fall early.
  if (!scenario.snapshot.empty()) return 0s;
  warmup = std::min({warmup, duration / 2, first_incident(scenario, time_zero + duration) - time_zero,
                     std::ranges::min_element(runs, {}, &Measurement::first_surge)->first_surge});
  return warmup < 10s ? std::chrono::floor<std::chrono::milliseconds>(warmup)
                      : Duration{std::chrono::floor<std::chrono::seconds>(warmup)};
}

std::int64_t choose_sampling(Laboratory& laboratory, const Criteria& criteria, const std::vector<Measurement>& like,
                             double runs) {
  constexpr double requests_once_sampled = 1e8;
  constexpr double requests_for_every_key = 1e10;  // Some minutes of a core.
  const Scenario& scenario = laboratory.scenario();
  if (scenario.sample) return scenario.sampling();
  const double requests = runs * laboratory.requests();
  const auto passes_with_refusals = [&](const Measurement& run) {
    return run["rejected_writes"] > 0 && criteria.broken_rules(run).empty();
  };
  // Whether a very hot key gets back into a full server is something that no sample can stand for.
  const bool may_swing = !scenario.trace.empty() && std::ranges::any_of(like, passes_with_refusals);
  const double aim = criteria.counts_every_key() || may_swing ? requests_for_every_key : requests_once_sampled;
  double sampling =
      requests <= affordable_requests ? 1 : std::min(requests / aim, fewest_keys(like) / keys_for_a_fair_sample);
  sampling = std::max(
      sampling, 2 * std::ranges::max_element(like, {}, &Measurement::most_keys)->most_keys / keys_without_sampling);
  return std::max(laboratory.finest_sampling(), power_of_two_within(std::min(sampling, criteria.coarsest_sampling())));
}

Plan plan_study(Laboratory& laboratory, const Study& study, const Criteria& criteria, const std::vector<Changes>& rows,
                double runs_per_seed) {
  constexpr double pilot_requests = 1e6;
  constexpr double pilot_keys = 2000;
  constexpr double cheap_requests = 2e7;
  const Scenario& scenario = laboratory.scenario();
  Plan plan{.sampling = scenario.sampling(),
            .warmup = scenario.warmup.value_or(0s),
            .seeds = study.seeds.value_or(runs_per_seed * laboratory.requests() <= cheap_requests ? 5 : 3)};
  const double runs = runs_per_seed * (plan.seeds + static_cast<double>(scenario.alternatives.size()));
  const bool may_sample = !scenario.sample && (runs * laboratory.requests() > affordable_requests ||
                                               laboratory.requests() > keys_without_sampling);
  if (may_sample || !scenario.warmup) {
    const std::vector<Measurement> pilots = pilot(laboratory, rows, pilot_requests, pilot_keys);
    plan.warmup = choose_warmup(scenario, pilots);
    if (may_sample)
      plan.sampling = std::min(choose_sampling(laboratory, criteria, pilots, runs), coarsest_sampling(scenario, rows));
  }
  refuse_if_too_long(scenario, runs * laboratory.requests() / static_cast<double>(plan.sampling));
  return plan;
}

std::vector<StudyTrial> error_trials(const Plan& plan, const Changes& changes) {
  if (plan.sampling == 1) return {};
  StudyTrial trial = plan.trial(changes);
  trial.measures_sampling_error = true;
  return {trial};
}

}  // namespace evictsim::scenarios
