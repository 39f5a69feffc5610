#include "scenarios/studies/fit/trial.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "scenarios/job_size.hpp"
#include "scenarios/runner.hpp"
#include "scenarios/studies/fit/families.hpp"

namespace evictsim::scenarios::fitting {
namespace {

constexpr double trial_keys = 12'000;
constexpr double trial_requests = 4e6;
constexpr double fewest_sampled_keys = 4000;

double requests_in(const Workload& workload) {
  double requests = 0;
  for (const Population& population : workload) requests += population.requests();
  return requests;
}

/// Slows the keys that are asked for so often that they would hit anyway, and returns the reads a second taken out.
double calm_hottest_keys(Explanation& explanation) {
  // Such a key is still touched several times in the life that it would have in a cache an eighth of the size.
  constexpr double touches_per_turnover = 150;
  double reads = 0;
  for (Population& population : explanation.workload) {
    const double ceiling = touches_per_turnover / std::min(explanation.turnover, population.ttls.front().value);
    if (population.mix.reads + population.mix.writes < 0.999) continue;  // Deletions make the hottest keys miss.
    population.zipf.reset();
    for (RateClass& each : population.classes) {
      reads += each.keys * std::max(0.0, each.rate - ceiling) * population.mix.reads;
      each.rate = std::min(each.rate, ceiling);
    }
  }
  return reads;
}

Duration round_duration(double seconds) {
  const Duration unit = seconds > 4 * 86400 ? 24h : seconds > 4 * 3600 ? 1h : seconds > 240 ? 1min : Duration{10s};
  return std::min<Duration>(sim::max_run_time,
                            unit * std::llround(std::ceil(std::min(seconds, 1e9) / to_seconds(unit))));
}

}  // namespace

Scenario limited_to(Scenario server, Bytes maxmemory, std::string_view policy) {
  server.settings.push_back({.name = "maxmemory", .text = std::to_string(maxmemory.count)});
  server.settings.push_back({.name = "maxmemory-policy", .text = std::string{policy}});
  return server;
}

std::string_view evicting_policy(const sim::Config& config) {
  return config.maxmemory_policy.keys == sim::KeySet::none ? "allkeys-lru" : config.maxmemory_policy.name;
}

double settling_time(const Explanation& explanation, const Observation& seen, const sim::Config& config) {
  double seconds = 6 * explanation.turnover;
  // LFU counters take many periods of decay to forget a cold start.
  if (config.maxmemory_policy.ranking == sim::Ranking::frequency)
    seconds =
        std::max(2 * seconds, std::min(600.0 * static_cast<double>(config.lfu_decay_time), 60 * explanation.turnover));
  // After a cold start the hot keys expire together, in waves a TTL apart.
  const EvictionRisk risk =
      seen.evicts() ? EvictionRisk{explanation.turnover, 100 / explanation.turnover} : EvictionRisk{};
  for (Population population : explanation.workload) {
    if (population.family.preload || population.requests() == 0) continue;
    for (const workloads::Choice& ttl : std::exchange(population.ttls, {})) {
      population.ttls = {ttl};
      const Load load = load_of(population, risk);
      const bool matters = load.expiries > 0.001 * seen.reads || (!seen.evicts() && load.keys > 0.01 * seen.keys);
      if (matters && !outlasts_run(seen, config.maxmemory_policy, ttl.value))
        seconds = std::max(seconds, 4 * ttl.value);
    }
  }
  return std::max(20.0, std::min(seconds, (seen.evicts() ? 20 : 2) * affordable_seconds(seen)));
}

void set_workloads(Scenario& scenario, std::span<const Explanation> explanations, double seconds) {
  scenario.alternatives.assign(explanations.size(), {});
  for (std::size_t place = 0; place < explanations.front().workload.size(); ++place) {
    const auto is_used = [&](const Explanation& explanation) {
      const Population& population = explanation.workload[place];
      return population.family.preload || population.requests() * seconds >= 1;
    };
    if (std::ranges::none_of(explanations, is_used)) continue;
    for (std::size_t i = 0; i < explanations.size(); ++i)
      scenario.alternatives[i].push_back(family_of(explanations[i].workload[place]));
  }
  scenario.families = std::move(scenario.alternatives.front());
  scenario.alternatives.erase(scenario.alternatives.begin());
  scenario.duration = round_duration(seconds);
  scenario.warmup = *scenario.duration / 2;
}

void set_sample(Scenario& scenario, double keys, double wanted_keys, double affordable_requests) {
  const double by_cost =
      std::min(2 * synthetic_size(scenario).requests / affordable_requests, keys / fewest_sampled_keys);
  const auto wanted = std::bit_floor(static_cast<std::uint64_t>(std::max({1.0, keys / wanted_keys, by_cost})));
  const auto sampling = std::min(static_cast<std::int64_t>(wanted), coarsest_sampling(scenario));
  scenario.sample = sampling > 1 ? std::optional{1 / static_cast<double>(sampling)} : std::nullopt;
}

Trial try_out(Scenario server, Explanation explanation, const Observation& seen, double seconds) {
  const bool is_costly =
      requests_in(explanation.workload) * seconds * std::min(1.0, trial_keys / seen.keys) > trial_requests;
  const double sure_hits = is_costly ? calm_hottest_keys(explanation) : 0;
  // Waves of expiry are the first thing to give up, where they are far apart.
  const double affordable =
      2 * trial_requests * std::max(1.0, seen.keys / fewest_sampled_keys) / requests_in(explanation.workload);
  set_workloads(server, {&explanation, 1},
                seen.evicts() ? std::min(seconds, std::max(affordable, 4 * explanation.turnover)) : seconds);
  set_sample(server, seen.keys, trial_keys, trial_requests);
  const sim::Outcome outcome = run_workload(server, {}).outcome;

  const double counted = to_seconds(*server.duration - *server.warmup);
  const sim::KeyCounters& counters = outcome.totals.counters;
  const double reads = static_cast<double>(counters.reads()) + sure_hits * counted;
  Trial trial{.figures = {.hit_rate = reads > 0 ? 1 - static_cast<double>(counters.keyspace_misses) / reads : 0,
                          .evictions = static_cast<double>(counters.evicted_keys()) / counted,
                          .expiries = static_cast<double>(counters.expired_keys()) / counted}};
  const auto settled = std::span{outcome.series}.subspan(outcome.series.size() / 2);
  for (const sim::Reading& row : settled) {
    const sim::Gauges& gauges = row.gauges;
    // The comparison is with the server as it was, not as it will have grown.
    const double grown =
        explanation.piling_up * to_seconds(row.time) / static_cast<double>(std::max<std::int64_t>(1, gauges.keys));
    const double weight = 1 / static_cast<double>(settled.size());
    const auto mean_part = [&](std::int64_t amount) { return weight * (1 - grown) * static_cast<double>(amount); };
    trial.figures.keys += mean_part(gauges.keys);
    trial.figures.used_memory += mean_part((gauges.data_bytes + gauges.table_bytes).count);
    trial.expires += mean_part(gauges.expires);
    trial.table_bytes += mean_part(gauges.table_bytes.count);
    trial.overhead_bytes += weight * static_cast<double>(gauges.overhead_bytes.count);
  }
  trial.figures.used_memory += trial.overhead_bytes;
  return trial;
}

}  // namespace evictsim::scenarios::fitting
