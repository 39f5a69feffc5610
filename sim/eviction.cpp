#include "sim/eviction.hpp"

#include <cmath>

#include "sim/instruction_set.hpp"

namespace evictsim::sim {
namespace {

constexpr std::int64_t victims_between_checks = 16;

/// evictionTimeLimitUs
Duration eviction_time_limit(const Version& version, std::int64_t tenacity) {
  if (!version.has_tenacity || tenacity == 100) return Duration::max();
  if (tenacity <= 10) return 50us * tenacity;
  return from_seconds(500e-6 * std::pow(1.15, static_cast<double>(tenacity - 10)));
}

}  // namespace

Evictor::Evictor(Store& store, std::uint64_t seed) : store_{store}, victims_{store, seed} { configure(); }

void Evictor::configure() {
  time_limit_ = eviction_time_limit(store_.version, store_.config.maxmemory_eviction_tenacity);
  needs_ttl_ = store_.config.maxmemory_policy.keys == KeySet::with_ttl;
  victims_.configure();
}

EVICTSIM_HOT_LOOP bool Evictor::evict_next() {
  while (const Victim* victim = victims_.next()) {
    store_.cpu.spend(Work::eviction_sample, victim->samples);
    Database& database = *victim->database;
    Entry* entry = database.keys.slots().find_again(victim->hash, victim->index);
    if (entry != nullptr && (!needs_ttl_ || entry->has_ttl())) [[likely]] {
      store_.evict(database, *entry);
      return true;
    }
    victims_.pass_over();
  }
  return false;
}

// A function that is compiled twice can be called only from its own file.
bool Evictor::evict_one() { return evict_next(); }

bool Evictor::go_on_evicting(Instant start, Bytes debt, Bytes unpaid) {
  const Heap& heap = store_.keyspace.heap();
  const bool continued = timer_set_;
  std::int64_t victims = 1;
  bool evictable = true;
  // Only what a deletion itself releases pays off the debt, not what the background thread frees meanwhile.
  while (unpaid > Bytes{}) {
    const Bytes before = heap.used;
    evictable = evict_one();
    if (!evictable) break;
    unpaid -= before - heap.used;
    if (++victims % victims_between_checks == 0 && has_to_pause(start)) [[unlikely]]
      break;
  }
  if (victims >= victims_between_checks / 2 || continued) [[unlikely]]
    note_burst(start, debt, victims, continued);
  return evictable;
}

bool Evictor::has_to_pause(Instant start) {
  if (store_.config.lazyfree_lazy_eviction) {
    store_.collect_freed();
    if (store_.keyspace.heap().has_room_for({})) return true;
  }
  if (store_.cpu.now() - start <= time_limit_) return false;
  has_paused_ = true;
  // A moment later than now, so that a request that is already waiting gets its turn first.
  if (!std::exchange(timer_set_, true)) store_.timers.set(store_.cpu.now() + 1ns, Task::evict_more);
  return true;
}

void Evictor::resume() {
  has_paused_ = false;
  if (!store_.keyspace.heap().has_room_for({})) make_room({});
  timer_set_ = has_paused_;
  if (timer_set_) store_.timers.set(store_.cpu.now() + 1ns, Task::evict_more);
}

void Evictor::note_burst(Instant start, Bytes debt, std::int64_t victims, bool continued) {
  store_.tally.note_stall(start, store_.cpu.now(), Cause::eviction);
  if (!continued) {
    const Bytes growth = std::exchange(store_.keyspace.host().last_growth, {});
    const auto explains = [&](Bytes size) { return size * 2 >= debt; };
    burst_ = explains(last_write_.trigger_bytes) ? last_write_ : EvictionBurst{.trigger_bytes = growth};
    burst_.at = start;
    burst_kind_ = explains(last_write_.trigger_bytes) ? &Highlights::worst_write_burst
                  : explains(growth)                  ? &Highlights::worst_growth_burst
                                                      : nullptr;
  }
  burst_.keys += victims;
  if (burst_kind_ != nullptr && burst_.keys > (store_.tally.highlights.*burst_kind_).keys)
    store_.tally.highlights.*burst_kind_ = burst_;
}

}  // namespace evictsim::sim
