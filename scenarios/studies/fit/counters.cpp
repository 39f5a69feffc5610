#include "scenarios/studies/fit/counters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "scenarios/studies/fit/families.hpp"
#include "scenarios/studies/fit/root.hpp"

namespace evictsim::scenarios::fitting {
namespace {

/// How many times more keys there may be than are resident.
constexpr double widest_spread = 1e4;
constexpr double assumed_key_bytes = 24;

/// Moves the odds of `aim`, a share, by as much as `wanted` differs from `got`.
double odds_corrected(double aim, double wanted, double got) {
  const auto odds = [](double part) { return std::clamp(part, 1e-7, 0.9999) / (1 - std::clamp(part, 1e-7, 0.9999)); };
  const double moved = odds(aim) * std::clamp(odds(wanted) / odds(got), 0.25, 4.0);
  return moved / (1 + moved);
}

}  // namespace

CounterFit::CounterFit(Shape shape, const Observation& seen, const Scenario& server)
    : shape_{shape},
      seen_{seen},
      config_{config_of(server)},
      model_{*server.version, server.allocator, config_},
      aims_{seen.splits[0].fills, seen.expiries, (seen.used_memory - seen.fixed_memory) / seen.keys} {
  const auto table = [&](double keys) { return static_cast<double>(model_.table_bytes(std::llround(keys)).count); };
  aims_.key_memory -= (table(seen.keys) + table(seen.expires)) / seen.keys;
  const double ttl = 1.5 * seen.mean_time_left;
  if (outlasts_run(seen, config_.maxmemory_policy, endless)) lasting_keys_ = seen.keys - seen.expires;
  if (outlasts_run(seen, config_.maxmemory_policy, ttl) || lasting_keys_ > 0.999 * seen.keys) {
    lasting_keys_ = seen.keys;
    if (seen.expires > 0 && ttl > 0) lasting_ttl_ = ttl;
  }
  if (lasting_keys_ == 0) aims_.ttl_share = seen.expires / seen.keys;
  aims_.passing_keys = seen.keys - lasting_keys_;

  // A steep law cannot miss often, however many keys it has.
  const auto falls_short = [&] {
    return std::ranges::max(explain().workload[0].classes, {}, &RateClass::keys).keys >
           0.1 * widest_spread * aims_.passing_keys;
  };
  while (shape == Shape::zipf && aims_.passing_keys > 0 && exponent_ > 0.25 && falls_short())
    exponent_ = rounded(exponent_ - 0.1);
}

std::vector<RateClass> CounterFit::classes_of(double keys, double requests, double spread) const {
  if (shape_ != Shape::plateau)
    return zipf_classes(std::ceil(keys * spread), shape_ == Shape::zipf ? exponent_ : 0, requests);
  const double hot_keys = std::ceil(keys / 50);
  const double cold_keys = spread > 1 ? keys * widest_spread : std::max(1.0, keys - hot_keys);
  const double cold_requests = requests * std::max(1e-9, 1 - 1 / spread);
  return {{hot_keys, (requests - cold_requests) / hot_keys}, {cold_keys, cold_requests / cold_keys}};
}

Population CounterFit::population_named(std::string name, bool has_ttl) const {
  Population population{.family = {.name = std::move(name), .key_size = assumed_key_bytes}};
  const TrafficSplit& split = seen_.splits[0];
  set_mix(population, std::max(split.reads, 1e-9), split.overwrites, split.deletes);
  set_sizes(population.family, std::array{workloads::Choice{aims_.key_memory}}, std::array{1.0}, has_ttl, model_);
  return population;
}

double CounterFit::solve(Population& cache, Population& unread, double requests, double misses) const {
  // No key can be idle for less than the time that it takes to ask for them all once.
  const double shortest = 0.5 * aims_.passing_keys / (requests + unread.one_off_rate);
  const double longest = 1e7 * shortest;
  const bool is_random = config_.maxmemory_policy.ranking == sim::Ranking::random;
  const double samples = is_random ? 1 : static_cast<double>(config_.maxmemory_samples);
  double age = 0;
  const auto set_ttl = [&](double ttl) {
    cache.ttls = {{ttl, aims_.ttl_share}, {endless, 1 - aims_.ttl_share}};
    std::erase_if(cache.ttls, [](const workloads::Choice& choice) { return choice.weight < 0.001; });
    unread.ttls = cache.ttls;
  };
  const auto load_at = [&](double time) {
    if (!seen_.evicts()) set_ttl(time);
    const EvictionRisk risk = seen_.evicts() ? EvictionRisk{time * (1 - 1 / samples), samples / time} : EvictionRisk{};
    Load load = load_of(cache, risk);
    load.add(load_of(unread, risk), 1);
    return load;
  };
  // The search runs over the excess of the spread, which resolves hit rates near 1.
  const auto load_with = [&](double excess) {
    cache.classes = classes_of(aims_.passing_keys, requests,
                               (shape_ == Shape::plateau || unread.one_off_rate == 0 ? 1 : 1e-3) + excess);
    age = where_reaches([&](double time) { return load_at(time).keys; }, aims_.passing_keys, shortest, longest);
    return load_at(age);
  };
  const auto fitted_load = [&] {
    return load_with(
        where_reaches([&](double excess) { return load_with(excess).misses; }, misses, 1e-7, widest_spread));
  };

  if (seen_.evicts() && seen_.expiries > 0.01 * seen_.created() && aims_.ttl_share >= 0.001) {
    const auto fewer_expiries = [&](double ttl) { return set_ttl(ttl), -fitted_load().expiries; };
    // Under steady traffic a TTL is between the mean time left and twice that.
    const double left = seen_.mean_time_left;
    set_ttl(
        where_reaches(fewer_expiries, -aims_.expiries, left > 0 ? left : shortest, left > 0 ? 2.5 * left : longest));
  } else {
    set_ttl(std::max(seen_.mean_time_left, 100 * aims_.passing_keys / std::max(seen_.created(), 1e-9)));
  }
  fitted_load();
  // Keys outlive the mean age at which they leave only by chance, and that is at most this.
  return std::min(age, 2 * aims_.passing_keys / std::max(seen_.created(), 1e-9));
}

Explanation CounterFit::explain(double shift) const {
  const TrafficSplit& split = seen_.splits[0];
  const double fills = std::clamp(aims_.fills - shift * seen_.reads, 0.0, split.reads);
  const bool all_last = aims_.passing_keys == 0;
  // Keys that a policy may not evict cushion a smaller node, so the worst case gives them no traffic.
  const bool is_idle = shape_ == Shape::uniform && config_.maxmemory_policy.keys == sim::KeySet::with_ttl && !all_last;
  const double lasting_requests =
      is_idle ? 0 : split.keyed_requests() * (1 - fills / std::max(split.reads, 1e-9)) * lasting_keys_ / seen_.keys;

  Population lasting = population_named(all_last ? "keys" : "keys (no TTL)", lasting_ttl_ < endless);
  if (lasting_ttl_ < endless)
    lasting.ttls = {{lasting_ttl_, seen_.expires / seen_.keys}, {endless, 1 - seen_.expires / seen_.keys}};
  lasting.family.preload = lasting_keys_ >= 1;
  if (lasting.family.preload) lasting.classes = classes_of(lasting_keys_, std::max(lasting_requests, 1e-9), 1);
  Population cache = population_named("keys", aims_.ttl_share > 0.5);
  Population unread = one_off_stream(all_last ? lasting : cache, split.unread_writes, false);
  if (shape_ == Shape::zipf) cache.zipf = lasting.zipf = exponent_;

  Explanation explanation{.label = shape_ == Shape::zipf      ? fmt::format("Zipf {}", exponent_)
                                   : shape_ == Shape::uniform ? "uniform"
                                                              : "hot set"};
  if (all_last) {
    cache = one_off_stream(lasting, fills, true);
    explanation.turnover = 3 * seen_.keys / seen_.reads;
    explanation.piling_up = seen_.evicts() ? 0 : fills + split.unread_writes;
  } else {
    explanation.turnover = solve(cache, unread, std::max(split.keyed_requests() - lasting_requests, 1e-9), fills);
  }
  explanation.workload = {std::move(cache), std::move(lasting), std::move(unread), absent_keys(split.absent_reads)};
  return explanation;
}

void CounterFit::refine(const std::function<Trial(const Explanation&)>& try_out) {
  Aims best = aims_;
  double least = endless;
  for (int round = 0; round < 5 && least > 1; ++round) {
    const Trial trial = try_out(explain());
    if (const double distance = distance_of(trial.figures); distance < least) least = distance, best = aims_;
    correct(trial);
  }
  aims_ = best;
}

double CounterFit::distance_of(const Figures& simulated) const {
  const double tolerated_hit_rate = std::clamp(0.03 * (1 - seen_.hit_rate()), 1e-5, 0.0015);
  return std::max({std::abs(simulated.hit_rate - seen_.hit_rate()) / tolerated_hit_rate,
                   std::abs(simulated.keys / seen_.keys - 1) / 0.01,
                   std::abs(simulated.used_memory / seen_.used_memory - 1) / 0.01});
}

void CounterFit::correct(const Trial& trial) {
  const Figures& got = trial.figures;
  const double missed = (1 - got.hit_rate) * seen_.reads;
  const double memory_gap = (seen_.used_memory - seen_.fixed_memory) / seen_.keys -
                            (got.used_memory - trial.overhead_bytes) / std::max(1.0, got.keys);
  const TrafficSplit& split = seen_.splits[0];
  const double reads = std::max(split.reads, 1e-9);
  // A cache that held too many or too few keys will miss differently once it holds the right number.
  if (!seen_.evicts() || std::abs(memory_gap) < 0.01 * aims_.key_memory)
    aims_.fills =
        reads * odds_corrected(aims_.fills / reads, split.fills / reads, (missed - split.absent_reads) / reads);
  aims_.key_memory += memory_gap;
  if (!seen_.evicts() && aims_.passing_keys > 0)
    aims_.passing_keys *= std::clamp((seen_.keys - lasting_keys_) / std::max(1.0, got.keys - lasting_keys_), 0.5, 2.0);
  if (got.expiries > 0 && seen_.created() > 0)
    aims_.expiries =
        seen_.created() * odds_corrected(aims_.expiries / seen_.created(), seen_.expiries / seen_.created(),
                                         got.expiries / (got.expiries + got.evictions));
  if (aims_.ttl_share > 0 && aims_.ttl_share < 1)
    aims_.ttl_share =
        odds_corrected(aims_.ttl_share, seen_.expires / seen_.keys, trial.expires / std::max(1.0, got.keys));
}

}  // namespace evictsim::scenarios::fitting
