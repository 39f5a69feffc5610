#include "scenarios/metrics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "scenarios/result.hpp"
#include "sim/spelling.hpp"

namespace evictsim::scenarios {
namespace metric_table {
namespace {

using sim::Cause;
using R = const sim::Reading&;
using S = const sim::Summary&;
using enum MetricKind;
using enum MetricScope;

double plain(Quantity quantity) { return quantity.value; }
double hit_share(const sim::KeyCounters& counters) { return share(counters.keyspace_hits, counters.reads()).value; }
double when(std::optional<Instant> time) { return time ? to_seconds(*time) : no_value; }

double seconds_at(const sim::Histogram& spans, double quantile) {
  return spans.count() == 0 ? no_value : to_seconds(spans.quantile(quantile));
}

template <Cause cause>
double cpu_for(R reading) {
  return to_milliseconds(reading.server.cpu_for(cause));
}

double cpu_share(const Result& result) {
  return share(result.outcome.totals.server.total_cpu() / result.setup.primaries, result.duration - result.setup.warmup)
      .value;
}

double misses_per_second(const Result& result) {
  return share(result.outcome.totals.counters.keyspace_misses, result.duration - result.setup.warmup).value;
}

/// Dead keys come and go in waves, so the figure at the end of a run says little of a setting.
double mean_stale_bytes(const Result& result) {
  double sum = 0;
  int rows = 0;
  for (const sim::Reading& row : result.outcome.series)
    if (row.time > time_zero + result.setup.warmup) sum += plain(row.gauges.stale_bytes), ++rows;
  return rows == 0 ? plain(result.outcome.totals.gauges.stale_bytes) : sum / rows;
}

double settled_hit_share(const Result& result) {
  return result.outcome.totals.counters.reads() == 0 ? no_value : result.settled_hit_rate;
}

// clang-format off
constexpr std::array rows{
    Metric{"keyspace_hits", "Hits", Unit::count, counter, family, +[](R r) { return plain(r.counters.keyspace_hits); },
           "Reads that found their key", "redis_keyspace_hits_total"},
    Metric{"keyspace_misses", "Misses", Unit::count, counter, family,
           +[](R r) { return plain(r.counters.keyspace_misses); },
           "Reads that did not", "redis_keyspace_misses_total"},
    Metric{"hit_rate", "Hit rate", Unit::share, gauge, family, +[](S s) { return hit_share(s.counters); },
           "Hits as a share of reads"},
    Metric{"settled_hit_rate", "Settled hit rate", Unit::share, gauge, server, &settled_hit_share,
           "Hit rate once the cache has warmed up, or of the last quarter if it never settles"},
    Metric{"mean_misses_per_s", "Mean misses", Unit::per_second, gauge, server, &misses_per_second,
           "Misses per second, over the run"},
    Metric{"peak_misses_per_s", "Peak misses", Unit::per_second, gauge, family,
           +[](R r) { return plain(r.peaks.misses_per_second); },
           "Most misses in one second: what the database must bear"},
    Metric{"writes", "Writes", Unit::count, counter, family, +[](S s) { return plain(s.counters.writes); },
           "Values stored or changed, fills included"},
    Metric{"fills", "Fills", Unit::count, counter, family, +[](S s) { return plain(s.counters.fills); },
           "Writes that follow a miss"},
    Metric{"duplicate_fills", "Duplicate fills", Unit::count, counter, family,
           +[](S s) { return plain(s.counters.duplicate_fills); },
           "Fills of a key that another client had just filled"},
    Metric{"rejected_writes", "Refused writes", Unit::count, counter, family,
           +[](R r) { return plain(r.counters.rejected_writes); },
           "Writes refused with an OOM error"},
    Metric{"first_rejected_write_s", "First refused write", Unit::seconds, gauge, family,
           +[](S s) { return when(s.first_rejected_write); },
           "When the first write was refused"},
    Metric{"unavailable_requests", "Requests while down", Unit::count, counter, server,
           +[](S s) { return plain(s.server.unavailable_requests); },
           "Requests sent during a restart"},

    Metric{"evicted_keys", "Evicted", Unit::count, counter, family,
           +[](R r) { return plain(r.counters.evicted_keys()); },
           "Keys removed to stay under maxmemory", "redis_evicted_keys_total"},
    Metric{"evicted_live", "Evicted live", Unit::count, counter, family,
           +[](S s) { return plain(s.counters.evicted_live); },
           "Evicted keys that could still have been read"},
    Metric{"evicted_dead", "Evicted dead", Unit::count, counter, family,
           +[](S s) { return plain(s.counters.evicted_dead); },
           "Evicted keys that were already past their deadline"},
    Metric{"first_eviction_s", "First eviction", Unit::seconds, gauge, family,
           +[](S s) { return when(s.first_eviction); },
           "When the first key was evicted"},
    Metric{"first_live_eviction_s", "First live eviction", Unit::seconds, gauge, family,
           +[](S s) { return when(s.first_live_eviction); },
           "When the first key that could still have been read was evicted"},
    Metric{"eviction_age_p1_s", "Eviction age p1", Unit::seconds, gauge, family,
           +[](S s) { return seconds_at(s.eviction_idle, 0.01); },
           "99% of evicted keys had been idle at least this long"},
    Metric{"eviction_age_p50_s", "Eviction age", Unit::seconds, gauge, family,
           +[](S s) { return seconds_at(s.eviction_idle, 0.5); },
           "Median idle time of evicted keys"},

    Metric{"expired_keys", "Expired", Unit::count, counter, family,
           +[](R r) { return plain(r.counters.expired_keys()); },
           "Keys removed for being past their deadline", "redis_expired_keys_total"},
    Metric{"expired_lazy", "Expired lazily", Unit::count, counter, family,
           +[](S s) { return plain(s.counters.expired_lazy); },
           "Expired keys that a command found"},
    Metric{"expired_active", "Expired actively", Unit::count, counter, family,
           +[](S s) { return plain(s.counters.expired_active); },
           "Expired keys that the background cycle found"},
    Metric{"expiry_delay_p50_s", "Expiry delay p50", Unit::seconds, gauge, family,
           +[](S s) { return seconds_at(s.expiry_delay, 0.5); },
           "Median time from deadline to deletion, when the expired notification fires"},
    Metric{"expiry_delay_p99_s", "Expiry delay p99", Unit::seconds, gauge, family,
           +[](S s) { return seconds_at(s.expiry_delay, 0.99); },
           "The same, for the 99th percentile"},
    Metric{"expiry_delay_max_s", "Expiry delay max", Unit::seconds, gauge, family,
           +[](S s) { return seconds_at(s.expiry_delay, 1); },
           "The same, for the latest"},
    Metric{"expired_time_cap_reached_count", "Expiry cycles cut short", Unit::count, counter, server,
           +[](R r) { return plain(r.server.expired_time_cap_reached_count); },
           "Expiry cycles that ran out of time", "redis_expired_time_cap_reached_total"},
    Metric{"deleted_keys", "Deleted", Unit::count, counter, family, +[](S s) { return plain(s.counters.deleted_keys); },
           "Keys removed by a command"},
    Metric{"dropped_keys", "Dropped", Unit::count, counter, family, +[](S s) { return plain(s.counters.dropped_keys); },
           "Keys lost to a flush, a restart or a failover"},

    Metric{"keys", "Keys", Unit::count, gauge, family, +[](R r) { return plain(r.gauges.keys); },
           "Resident keys, dead ones included", "redis_db_keys"},
    Metric{"expires", "Keys with a TTL", Unit::count, gauge, family, +[](R r) { return plain(r.gauges.expires); },
           "Resident keys with a TTL", "redis_db_keys_expiring"},
    Metric{"stale_keys", "Dead keys", Unit::count, gauge, family, +[](R r) { return plain(r.gauges.stale_keys); },
           "Keys past their deadline, yet resident"},
    Metric{"stale_bytes", "Dead bytes", Unit::bytes, gauge, family, +[](R r) { return plain(r.gauges.stale_bytes); },
           "Memory that those keys hold"},
    Metric{"mean_stale_bytes", "Mean dead bytes", Unit::bytes, gauge, server, &mean_stale_bytes,
           "The same, averaged over the series"},
    Metric{"used_memory", "Used memory", Unit::bytes, gauge, family, +[](R r) { return plain(r.gauges.used_memory()); },
           "Data, tables and overhead; for a family, its data", "redis_memory_used_bytes"},
    Metric{"used_memory_peak", "Peak memory", Unit::bytes, gauge, server,
           +[](R r) { return plain(r.peaks.used_memory); },
           "Highest used_memory"},
    Metric{"data_bytes", "Data", Unit::bytes, gauge, server, +[](R r) { return plain(r.gauges.data_bytes); },
           "Keys and values with their headers, dead ones included"},
    Metric{"table_bytes", "Tables", Unit::bytes, gauge, server, +[](R r) { return plain(r.gauges.table_bytes); },
           "The hash tables that index keys and TTLs"},
    Metric{"overhead_bytes", "Overhead", Unit::bytes, gauge, server,
           +[](R r) { return plain(r.gauges.overhead_bytes); },
           "Start-up memory, clients, the backlog and values waiting to be freed"},
    Metric{"maxmemory", "Limit", Unit::bytes, gauge, server, +[](R r) { return plain(r.gauges.maxmemory); },
           "The limit in force, over all primaries; 0 for none", "redis_memory_max_bytes"},
    Metric{"host_ram_bytes", "Host RAM", Unit::bytes, gauge, server,
           +[](const Result& r) { return plain(r.host.needed); },
           "RAM for one node, under the scenario's assumptions of fragmentation and forking"},

    Metric{"cpu_milliseconds", "CPU", Unit::milliseconds, counter, server,
           +[](R r) { return to_milliseconds(r.server.total_cpu()); },
           "Time that the main thread was busy"},
    Metric{"cpu_share", "CPU share", Unit::share, gauge, server, &cpu_share,
           "The same, as a share of one core of each primary"},
    Metric{"cpu_commands_milliseconds", "Commands", Unit::milliseconds, counter, server, &cpu_for<Cause::commands>,
           "CPU time spent running commands"},
    Metric{"cpu_expiry_milliseconds", "Expiry", Unit::milliseconds, counter, server, &cpu_for<Cause::expiry>,
           "Finding and deleting expired keys"},
    Metric{"cpu_eviction_milliseconds", "Eviction", Unit::milliseconds, counter, server, &cpu_for<Cause::eviction>,
           "Choosing and deleting victims"},
    Metric{"cpu_freeing_milliseconds", "Freeing", Unit::milliseconds, counter, server, &cpu_for<Cause::freeing>,
           "Freeing collections and flushed keys"},
    Metric{"cpu_rehashing_milliseconds", "Rehashing", Unit::milliseconds, counter, server, &cpu_for<Cause::rehashing>,
           "Moving keys to resized tables"},
    Metric{"cpu_other_milliseconds", "Other", Unit::milliseconds, counter, server, &cpu_for<Cause::other>,
           "Background ticks, forks and loading"},
    Metric{"expire_cycle_cpu_milliseconds", "Expiry cycle CPU", Unit::milliseconds, counter, server,
           +[](R r) { return to_milliseconds(r.server.expire_cycle_time); },
           "Time in active expiry cycles, with the freeing that they do", "redis_expire_cycle_cpu_time_ms_total"},
    Metric{"latency_p50_ms", "Latency p50", Unit::milliseconds, gauge, server,
           +[](S s) { return 1000 * seconds_at(s.latency, 0.5); },
           "Median time that a command spends in the server, waiting included"},
    Metric{"latency_p99_ms", "Latency p99", Unit::milliseconds, gauge, server,
           +[](S s) { return 1000 * seconds_at(s.latency, 0.99); },
           "The same, for the 99th percentile"},
    Metric{"latency_p999_ms", "Latency p99.9", Unit::milliseconds, gauge, server,
           +[](S s) { return 1000 * seconds_at(s.latency, 0.999); },
           "The same, for the 99.9th percentile"},
    Metric{"latency_max_ms", "Latency max", Unit::milliseconds, gauge, server,
           +[](R r) { return to_milliseconds(r.peaks.latency); },
           "The same, for the slowest"},
    Metric{"worst_stall_ms", "Worst stall", Unit::milliseconds, gauge, server,
           +[](const Result& r) { return to_milliseconds(r.outcome.highlights.worst_stall.length); },
           "Longest that one piece of work held the main thread"},

    Metric{"propagated_deletes", "DELs to each replica", Unit::count, counter, server,
           +[](S s) { return plain(s.server.propagated_deletes); },
           "DELs sent to each replica for expired and evicted keys"},
    Metric{"replica_stale_keys", "Replica dead keys", Unit::count, gauge, server,
           +[](S s) { return plain(s.gauges.replica_stale_keys); },
           "Dead keys that a replica holds until the primary's DEL arrives"},
    Metric{"replica_stale_bytes", "Replica dead bytes", Unit::bytes, gauge, server,
           +[](R r) { return plain(r.gauges.replica_stale_bytes); },
           "Memory that those keys hold"},
};
// clang-format on

}  // namespace
}  // namespace metric_table

Quantity Metric::of(const sim::Reading& reading) const {
  return {in_series() ? std::get<0>(read)(reading) : no_value, unit};
}

Quantity Metric::of(const sim::Summary& summary) const {
  if (const auto* from_summary = std::get_if<1>(&read)) return {(*from_summary)(summary), unit};
  return of(static_cast<const sim::Reading&>(summary));
}

Quantity Metric::of(const Result& result) const {
  return in_nodes() ? of(result.outcome.totals) : Quantity{std::get<2>(read)(result), unit};
}

std::span<const Metric> metrics() { return metric_table::rows; }

const Metric& metric(std::string_view name) {
  const auto found = std::ranges::find(metrics(), name, &Metric::name);
  if (found != metrics().end()) return *found;
  throw std::invalid_argument{
      fmt::format("unknown metric \"{}\"; {}", name, sim::suggest(name, sim::names_of(metrics())))};
}

std::int64_t requests_of(const sim::Reading& reading) {
  return reading.counters.reads() + reading.counters.writes + reading.counters.rejected_writes;
}

std::int64_t commands_of(const sim::Reading& reading) { return reading.server.work[sim::Work::command]; }

std::size_t hottest_node(const sim::Outcome& outcome) {
  return static_cast<std::size_t>(std::ranges::max_element(outcome.nodes, {}, commands_of) - outcome.nodes.begin());
}

}  // namespace evictsim::scenarios
