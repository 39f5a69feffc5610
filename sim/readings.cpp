#include "sim/readings.hpp"

#include <ranges>
#include <utility>

namespace evictsim::sim {
namespace {

ServerCounters read_server_counters(Store& store) {
  const std::int64_t sampling = store.setup.sampling;
  ServerCounters counters = store.tally.server;
  counters.expire_cycle_time *= sampling;
  counters.propagated_deletes *= sampling;
  counters.unavailable_requests *= sampling;
  for (std::size_t unit = 0; unit < work_units.size(); ++unit) {
    const auto work = static_cast<Work>(unit);
    const bool per_server = work == Work::cron_tick || work == Work::fork_mib;
    counters.work[unit] = store.cpu.work()[unit] * (per_server ? 1 : sampling);
    counters.cpu[std::to_underlying(work_units[unit].cause)] += store.cpu.price(work) * counters.work[unit];
  }
  return counters;
}

Gauges read_gauges(Store& store, Instant time, Duration interval) {
  const Heap& heap = store.keyspace.heap();
  const DeadKeys dead = store.keyspace.dead_at(time, interval);
  Gauges sample{.keys = store.keyspace.size(),
                .stale_keys = dead.keys,
                .stale_bytes = dead.bytes,
                .data_bytes = heap.data(),
                .table_bytes = heap.tables};
  for (const Database& database : store.keyspace.databases()) sample.expires += database.ttls.size();
  if (Replica* replica = store.replica()) {
    const DeadKeys hidden = replica->keyspace_at(time).dead_at(time, interval);
    sample.replica_stale_keys = hidden.keys;
    sample.replica_stale_bytes = hidden.bytes;
  }
  Gauges gauges{.overhead_bytes = store.unsampled_overhead(), .maxmemory = store.config.maxmemory};
  gauges.add(sample, store.setup.sampling);
  return gauges;
}

void keep_earlier(std::optional<Instant>& kept, std::optional<Instant> other) {
  if (other && (!kept || *other < *kept)) kept = other;
}

}  // namespace

Reading read_server(Store& store, Instant time, Duration interval) {
  Reading reading{.time = time, .server = read_server_counters(store), .gauges = read_gauges(store, time, interval)};
  for (const FamilyTally& family : store.tally.families) reading.counters.add(family.counters, store.setup.sampling);
  return reading;
}

Peaks collect_peaks(Store& store) {
  const Bytes used = store.keyspace.heap().used;
  const Bytes peak = std::max(std::exchange(store.tally.peak_memory, used), used);
  return {.used_memory = peak * store.setup.sampling, .latency = store.tally.latency.take_recent_max()};
}

void add_tallies(const Store& store, Summary& node, std::vector<Summary>& families) {
  const std::int64_t sampling = store.setup.sampling;
  const Tally& tally = store.tally;
  families.resize(std::max(families.size(), tally.families.size()));
  for (std::size_t number = 0; number < tally.families.size(); ++number) {
    const FamilyTally& family = tally.families[number];
    Summary part;
    part.first_eviction = family.first_eviction;
    part.first_live_eviction = family.first_live_eviction;
    part.first_rejected_write = family.first_rejected_write;
    part.eviction_idle.merge(family.eviction_idle.widened(), sampling);
    part.expiry_delay.merge(family.expiry_delay, sampling);
    merge_distributions(node, part);
    merge_distributions(families[number], part);
    families[number].counters.add(family.counters, sampling);
    for (const auto& [sum, own] : std::views::zip(families[number].tagged_misses, family.tagged_misses))
      sum.add(own, sampling);
  }
}

void summarise(Store& store, Instant end, Summary& node, std::vector<Summary>& families) {
  const std::int64_t sampling = store.setup.sampling;
  add_tallies(store, node, families);
  node.latency.merge(store.tally.latency.histogram(), sampling);
  store.stamps.set_clock(std::max(end, store.cpu.now()));
  store.keyspace.for_each([&](const Database& database, const Entry& entry) {
    Gauges& gauges = families[entry.family()].gauges;
    const Bytes bytes = store.keyspace.model().bytes_of(entry) * sampling;
    gauges.keys += sampling;
    gauges.data_bytes += bytes;
    node.resident_idle.add(store.stamps.idle(entry), sampling);
    if (!entry.has_ttl()) return;
    gauges.expires += sampling;
    if (end < moment_of_death(database.deadline_of(entry))) return;
    gauges.stale_keys += sampling;
    gauges.stale_bytes += bytes;
  });
}

void merge_distributions(Summary& whole, const Summary& part) {
  whole.latency.merge(part.latency);
  whole.eviction_idle.merge(part.eviction_idle);
  whole.expiry_delay.merge(part.expiry_delay);
  whole.resident_idle.merge(part.resident_idle);
  keep_earlier(whole.first_eviction, part.first_eviction);
  keep_earlier(whole.first_live_eviction, part.first_live_eviction);
  keep_earlier(whole.first_rejected_write, part.first_rejected_write);
}

void merge_highlights(Highlights& whole, const Store& store) {
  Highlights part = store.tally.highlights;
  part.worst_growth_burst.keys *= store.setup.sampling;
  part.worst_growth_burst.trigger_bytes = part.worst_growth_burst.trigger_bytes * store.setup.sampling;
  if (part.worst_stall.length > whole.worst_stall.length) whole.worst_stall = part.worst_stall;
  if (part.worst_free.length > whole.worst_free.length) {
    whole.worst_free = part.worst_free;
    whole.worst_free_family = part.worst_free_family;
  }
  for (const auto burst : {&Highlights::worst_write_burst, &Highlights::worst_growth_burst})
    if ((part.*burst).keys > (whole.*burst).keys) whole.*burst = part.*burst;
}

}  // namespace evictsim::sim
