#include "sim/outcome.hpp"

#include <algorithm>
#include <numeric>

namespace evictsim::sim {
namespace {

template <class Record, class... Field>
void add_fields(Record& sum, const Record& other, std::int64_t times, Field Record::*... fields) {
  ((sum.*fields += other.*fields * times), ...);
}

}  // namespace

void KeyCounters::add(const KeyCounters& other, std::int64_t times) {
  using K = KeyCounters;
  add_fields(*this, other, times, &K::keyspace_hits, &K::keyspace_misses, &K::writes, &K::fills, &K::duplicate_fills,
             &K::rejected_writes, &K::created_keys, &K::evicted_live, &K::evicted_dead, &K::expired_lazy,
             &K::expired_active, &K::deleted_keys, &K::dropped_keys);
}

KeyCounters KeyCounters::extended(std::int64_t speed) const {
  if (speed == 1) return *this;
  const std::int64_t lasting = std::max<std::int64_t>(0, created_keys - evicted_keys() - expired_keys() - deleted_keys);
  const std::int64_t first_misses = std::min(fills, lasting);
  const KeyCounters once{.keyspace_hits = -first_misses,
                         .keyspace_misses = first_misses,
                         .writes = first_misses,
                         .fills = first_misses,
                         .created_keys = lasting,
                         .dropped_keys = dropped_keys};
  KeyCounters all;
  all.add(*this, speed);
  all.add(once, 1 - speed);
  return all;
}

Duration ServerCounters::total_cpu() const { return std::reduce(cpu.begin(), cpu.end()); }

void ServerCounters::add(const ServerCounters& other, std::int64_t times) {
  using S = ServerCounters;
  for (std::size_t unit = 0; unit < work.size(); ++unit) work[unit] += other.work[unit] * times;
  for (std::size_t cause = 0; cause < cpu.size(); ++cause) cpu[cause] += other.cpu[cause] * times;
  add_fields(*this, other, times, &S::expire_cycle_time, &S::expired_time_cap_reached_count, &S::propagated_deletes,
             &S::unavailable_requests);
}

void Gauges::add(const Gauges& other, std::int64_t times) {
  using G = Gauges;
  add_fields(*this, other, times, &G::keys, &G::expires, &G::stale_keys, &G::stale_bytes, &G::data_bytes,
             &G::table_bytes, &G::overhead_bytes, &G::maxmemory, &G::replica_stale_keys, &G::replica_stale_bytes);
}

void Peaks::raise_to(const Peaks& other) {
  misses_per_second = std::max(misses_per_second, other.misses_per_second);
  used_memory = std::max(used_memory, other.used_memory);
  latency = std::max(latency, other.latency);
}

}  // namespace evictsim::sim
