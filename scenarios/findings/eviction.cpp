#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>

#include "scenarios/findings/checks.hpp"
#include "sim/spelling.hpp"

namespace evictsim::scenarios::checks {
namespace {

/// Fewer evictions than this say nothing of a policy's habits.
constexpr std::int64_t enough_victims = 1000;

/// By a whole word of its name, so that "block" and "clock" are no locks.
bool looks_like_lock_or_queue(std::string_view family) {
  static constexpr std::array<std::string_view, 10> words{"lock",   "locks", "redlock", "mutex",   "queue",
                                                          "queues", "bull",  "resque",  "sidekiq", "celery"};
  const std::string name = sim::lower_case(family);
  for (auto start = name.begin(); start != name.end();) {
    const auto end = std::find_if(start, name.end(), [](unsigned char letter) { return std::isalpha(letter) == 0; });
    if (std::ranges::contains(words, std::string_view{start, end})) return true;
    start = end == name.end() ? end : end + 1;
  }
  return false;
}

/// By the rule of three, a sample in which nothing happened leaves room for three events, at 95% confidence.
void doubt_sample(Finding& finding, std::int64_t sampling) {
  finding.severity = Severity::warning;
  finding.message += fmt::format(" One key in {} was simulated, so the loss of up to {} may have gone unseen.",
                                 human(sampling), counted(3 * sampling, "key"));
  finding.advice.insert(0, "Confirm it with `evictsim run` and --sample 1. ");
}

void precious_keys(const Result& result, Findings& found) {
  constexpr std::size_t most_named = 5;
  const sim::Summary& totals = result.outcome.totals;
  const sim::Policy& policy = config_at(result, totals.first_eviction.value_or(never)).maxmemory_policy;
  const std::size_t first = found.size();
  for (std::size_t index = 0; index < result.family_names.size() && found.size() < first + most_named; ++index) {
    const std::string& name = result.family_names[index];
    const sim::Summary& family = result.outcome.families[index];
    const bool is_protected = result.scenario.protects(name);
    if (!is_protected && !looks_like_lock_or_queue(name)) continue;
    const std::string advice =
        policy.keys == sim::KeySet::all
            ? "Keep such keys on a noeviction node, or give them no TTL under a volatile policy."
            : "A TTL makes a key a candidate under a volatile policy; keep such keys on a noeviction node.";
    if (family.first_live_eviction) {
      const std::int64_t lost = family.counters.evicted_live;
      found.push_back({is_protected ? "protected-keys-evicted" : "locks-or-queues-evicted",
                       is_protected ? Severity::critical : Severity::warning,
                       fmt::format("{} evicted {} of \"{}\", which {}, the first at {}.", policy.name,
                                   lost > 0 ? counted(lost, "live key") : "live keys, during the warm-up,", name,
                                   is_protected ? "is protected" : "looks like a lock or a queue",
                                   human(*family.first_live_eviction)),
                       advice});
    } else if (totals.counters.evicted_live > 0 && family.gauges.keys + family.counters.created_keys > 0 &&
               (policy.keys == sim::KeySet::all || family.gauges.expires + family.counters.expired_keys() > 0)) {
      found.push_back(
          {"open-to-eviction", Severity::info,
           fmt::format("\"{}\" lost nothing in this run, but {} may evict its keys, and did evict {} others.", name,
                       policy.name, human(totals.counters.evicted_live)),
           advice});
      if (is_protected && result.setup.sampling > 1) doubt_sample(found.back(), result.setup.sampling);
    }
  }
}

void bursts(const Result& result, Findings& found) {
  const sim::EvictionBurst& write = result.outcome.highlights.worst_write_burst;
  if (write.keys >= 100 && write.trigger_bytes >= kibibytes(100) && write.family < result.family_names.size()) {
    found.push_back({"big-key-evicts", Severity::warning,
                     fmt::format("At {}, one write of {} to \"{}\" pushed out {} keys.", human(write.at),
                                 human(write.trigger_bytes), result.family_names[write.family], human(write.keys)),
                     "Split or compress the value, or keep it on another node."});
  }
  const sim::EvictionBurst& growth = result.outcome.highlights.worst_growth_burst;
  if (growth.keys >= 500) {
    found.push_back(
        {"table-growth-burst", Severity::warning,
         fmt::format("At {}, a hash table grew by {} on a full server, which evicted {} keys to pay for it.",
                     human(growth.at), human(growth.trigger_bytes), human(growth.keys)),
         "The key count sits near a power of two; `evictsim size` shows the cliff, and the sizes clear of it."});
  }
}

/// Steady eviction replaces keys; this shrinks the data.
void wipe_out(const Result& result, Findings& found) {
  const auto rows = measured_rows(result);
  for (std::size_t row = 1; row < rows.size(); ++row) {
    const sim::Reading& before = *rows[row - 1];
    const sim::Reading& after = *rows[row];
    const std::int64_t evicted = after.counters.evicted_live - before.counters.evicted_live;
    const std::int64_t lost = std::min(evicted, before.gauges.keys - after.gauges.keys);
    if (lost < enough_victims || lost < before.gauges.keys / 4 ||
        after.gauges.data_bytes * 5 > before.gauges.data_bytes * 4)
      continue;
    std::string cause = "a large value made room for itself";
    std::string advice = "Split it, or keep it on a node of its own.";
    if (after.gauges.maxmemory != before.gauges.maxmemory) {
      cause = "maxmemory fell to " + human(after.gauges.maxmemory);
      advice = "Lower maxmemory in small steps, at a quiet hour.";
    } else if (result.outcome.highlights.worst_write_burst.keys * result.setup.sampling < lost / 2) {
      cause = "buffers and tables took the data's place";
      advice = "Cap clients with client-output-buffer-limit or maxmemory-clients.";
    }
    found.push_back({"mass-eviction", Severity::warning,
                     fmt::format("Between {} and {}, eviction took {} of the keys, as {}.", human(before.time),
                                 human(after.time), human(share(lost, before.gauges.keys)), cause),
                     advice});
    return;
  }
}

/// On a stable workload LFU is right to keep old keys, and its hit rate holds or climbs once the cache is full.
bool hit_rate_holds(const Result& result) {
  const sim::Summary& totals = result.outcome.totals;
  const auto rows = measured_rows(result);
  sim::KeyCounters late = rows.back()->counters;
  late.add(rows[(rows.size() - 1) * 3 / 4]->counters, -1);
  for (const auto [before, after] : std::views::pairwise(rows)) {
    if (before->time > totals.first_eviction) break;
    sim::KeyCounters early = after->counters;
    early.add(before->counters, -1);
    if (early.reads() >= 1000 && early.hit_rate() > late.hit_rate() + 0.02) return false;
  }
  return late.keyspace_hits > 0;
}

/// A preload or a bulk load that overflows evicts keys of no age, which says nothing of how fast the cache turns over.
bool evicts_mostly_at_once(const Result& result) {
  const auto rows = measured_rows(result);
  std::int64_t most = 0;
  for (const auto [before, after] : std::views::pairwise(rows))
    most = std::max(most, after->counters.evicted_live - before->counters.evicted_live);
  return rows.size() > 4 && 3 * most > result.outcome.totals.counters.evicted_live;
}

void ranking_fails(const Result& result, Findings& found) {
  const sim::Summary& totals = result.outcome.totals;
  if (totals.counters.evicted_live < enough_victims) return;
  const sim::Policy& policy = config_at(result, never).maxmemory_policy;
  const Duration victim_idle = totals.eviction_idle.quantile(0.5);
  const Duration resident_idle = totals.resident_idle.quantile(0.75);
  if (policy.ranking == sim::Ranking::frequency && resident_idle >= std::max<Duration>(5s, 4 * victim_idle) &&
      !hit_rate_holds(result)) {
    found.push_back({"lfu-starves-new-keys", Severity::warning,
                     fmt::format("{} typically evicts a key used {} ago, while a quarter of those it keeps have been "
                                 "idle for {}: new keys go "
                                 "before they can earn a counter.",
                                 policy.name, human(victim_idle), human(resident_idle)),
                     "Compare with the LRU policy; a higher lfu-log-factor also lets old counters fall back sooner."});
  }
  const bool uses_lru_clock =
      policy.ranking == sim::Ranking::idle_time || policy.ranking == sim::Ranking::time_since_write;
  if (uses_lru_clock && victim_idle < 2s && !evicts_mostly_at_once(result)) {
    found.push_back(
        {"lru-clock-too-coarse", Severity::warning,
         fmt::format("Half of the victims were idle for {} or less, and the LRU clock ticks once a second, so "
                     "{} can hardly tell keys apart.",
                     human(victim_idle), policy.name),
         "Raise maxmemory, or compare with the LFU policy, which does not rank by that clock."});
  }
}

}  // namespace

void eviction(const Result& result, Findings& found) {
  for (const auto check : {precious_keys, bursts, wipe_out, ranking_fails}) check(result, found);
}

}  // namespace evictsim::scenarios::checks
