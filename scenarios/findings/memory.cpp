#include <algorithm>

#include "scenarios/findings/checks.hpp"
#include "scenarios/horizon.hpp"
#include "scenarios/trend.hpp"

namespace evictsim::scenarios::checks {
namespace {

void endless_growth(const Result& result, Findings& found) {
  const sim::Gauges& end = result.outcome.totals.gauges;
  if (end.maxmemory != Bytes{} || config_at(result, never).max_keys != 0) return;
  const Trend growth = growth_of(result);
  if (!growth.is_steady()) return;
  found.push_back({"no-memory-limit", Severity::warning,
                   fmt::format("There is no maxmemory, and at the end the server holds {} and still grows by {}.",
                               human(end.used_memory()), hourly(growth.late)),
                   "Set maxmemory and a policy, or bound the keys with a TTL; `evictsim size` finds a limit."});
}

/// Growth that the policy cannot evict, and that no TTL will stop in time.
void filling_up(const Result& result, Findings& found) {
  const sim::Summary& totals = result.outcome.totals;
  const sim::Policy& policy = config_at(result, never).maxmemory_policy;
  if (totals.gauges.maxmemory == Bytes{} || totals.first_eviction || totals.first_rejected_write) return;
  if (policy.keys == sim::KeySet::all || (policy.keys == sim::KeySet::with_ttl && totals.gauges.expires > 0)) return;
  const Trend growth = growth_of(result);
  const double seconds_left = Quantity{totals.gauges.maxmemory - totals.gauges.used_memory()}.value / growth.late;
  const double seconds = to_seconds(result.duration);
  const double horizon =
      totals.gauges.expires == 0 ? 4 * seconds : std::min(10 * seconds, to_seconds(longest_ttl(result.scenario).at));
  if (!growth.is_steady() || seconds + seconds_left > horizon) return;
  found.push_back({"near-refusing-writes", Severity::warning,
                   fmt::format("The data grows by {}, and {} cannot evict it. At this pace writes fail "
                               "{} after the run ends.",
                               hourly(growth.late), policy.name, human({std::max(seconds_left, 0.0), Unit::seconds})),
                   "Run for longer to see it; bound that data or, if this is a cache, use an allkeys policy."});
}

void refused_writes(const Result& result, Findings& found) {
  const sim::Summary& totals = result.outcome.totals;
  if (totals.counters.rejected_writes == 0) return;
  const Instant first = totals.first_rejected_write.value_or(time_zero);
  const sim::Policy& policy = config_at(result, first).maxmemory_policy;
  const std::string refused = counted(totals.counters.rejected_writes, "write");
  if (policy.keys == sim::KeySet::with_ttl) {
    found.push_back({"volatile-out-of-candidates", Severity::critical,
                     fmt::format("{} ran out of keys with a TTL to evict at {}, and {} failed with OOM errors. "
                                 "At the end, {} keys have no TTL.",
                                 policy.name, human(first), refused, human(totals.gauges.keys - totals.gauges.expires)),
                     "Give those keys a TTL, move them to another node, or use an allkeys policy."});
  } else if (policy.keys == sim::KeySet::none) {
    found.push_back({"writes-refused", Severity::critical,
                     fmt::format("Memory filled at {}, and noeviction refused {} with OOM errors while reads went on.",
                                 human(first), refused),
                     "Raise maxmemory or, if this is a cache, try --maxmemory-policy allkeys-lru."});
  } else {
    found.push_back({"writes-refused", Severity::critical,
                     fmt::format("At {}, {} had evicted every key and memory was still over the limit; {} failed.",
                                 human(first), policy.name, refused),
                     "Raise maxmemory above what the server and its clients' buffers need."});
  }
}

void candidates_running_out(const Result& result, Findings& found) {
  const sim::Summary& totals = result.outcome.totals;
  const sim::Policy& policy = config_at(result, never).maxmemory_policy;
  if (policy.keys != sim::KeySet::with_ttl || totals.counters.evicted_keys() == 0 ||
      totals.counters.rejected_writes > 0)
    return;
  const Trend candidates = trend_of(result, &sim::Gauges::expires);
  const double seconds_left = static_cast<double>(totals.gauges.expires) / -candidates.late;
  if (!candidates.is_steady() || seconds_left <= 0 || seconds_left > 10 * to_seconds(result.duration)) return;
  found.push_back(
      {"volatile-few-candidates", Severity::warning,
       fmt::format("Data with no TTL is crowding out the {} keys that {} may evict. At this pace none is left "
                   "{} after the run ends, and then writes fail.",
                   human(totals.gauges.expires), policy.name, human({seconds_left, Unit::seconds})),
       "Run for longer to see it; give that data a TTL, or move it to another node."});
}

void small_host(const Result& result, Findings& found) {
  if (result.host.fits.value_or(true)) return;
  found.push_back(
      {"host-too-small", Severity::critical,
       fmt::format("A peak of {} needs about {} of RAM with the assumed fragmentation and fork, and the host has {}.",
                   human(result.host.peak_used_memory), human(result.host.needed),
                   human(result.scenario.host.ram.value_or(Bytes{}))),
       "Lower maxmemory or take a larger host, or the kernel may kill the server."});
}

}  // namespace

void memory(const Result& result, Findings& found) {
  for (const auto check : {refused_writes, candidates_running_out, filling_up, endless_growth, small_host})
    check(result, found);
}

}  // namespace evictsim::scenarios::checks
