#include "sim/eviction.hpp"

#include <cmath>

#include "sim/rankings.hpp"
#include "sim/sampling.hpp"

namespace evictsim::sim {
namespace {

constexpr std::int64_t victims_between_checks = 16;

/// evictionTimeLimitUs
Duration eviction_time_limit(const Version& version, std::int64_t tenacity) {
  if (!version.has_tenacity || tenacity == 100) return Duration::max();
  if (tenacity <= 10) return 50us * tenacity;
  return from_seconds(500e-6 * std::pow(1.15, static_cast<double>(tenacity - 10)));
}

template <KeySet Keys>
auto& candidates_in(Database& database) {
  if constexpr (Keys == KeySet::all)
    return database.keys;
  else
    return database.ttls;
}

}  // namespace

Evictor::Evictor(Store& store, std::uint64_t seed) : store_{store}, random_{seed} { configure(); }

void Evictor::configure() {
  const Config& config = store_.config;
  const auto places = static_cast<std::size_t>(config.maxmemory_samples) + 1;
  sampled_keys_.resize(places);
  sampled_ttls_.resize(places);
  time_limit_ = eviction_time_limit(store_.version, config.maxmemory_eviction_tenacity);
  switch (config.maxmemory_policy.keys) {
    case KeySet::none: evict_one_ = &Evictor::evict_nothing; break;
    case KeySet::all: choose_ranking<KeySet::all>(config.maxmemory_policy.ranking); break;
    case KeySet::with_ttl: choose_ranking<KeySet::with_ttl>(config.maxmemory_policy.ranking); break;
  }
}

template <KeySet Keys>
void Evictor::choose_ranking(Ranking ranking) {
  switch (ranking) {
    case Ranking::idle_time:
    case Ranking::time_since_write: evict_one_ = &Evictor::evict_best<Keys, ByIdleTime>; break;
    case Ranking::frequency: evict_one_ = &Evictor::evict_best<Keys, ByFrequency>; break;
    case Ranking::deadline: evict_one_ = &Evictor::evict_best<KeySet::with_ttl, ByDeadline>; break;
    case Ranking::random: evict_one_ = &Evictor::evict_at_random<Keys>; break;
    case Ranking::exact_lru:
    case Ranking::belady: evict_one_ = &Evictor::evict_exactly; break;
  }
}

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
  ++store_.tally.server.eviction_timeouts;
  // A moment later than now, so that a request that is already waiting gets its turn first.
  if (!std::exchange(timer_set_, true)) store_.timers.set(store_.cpu.now() + 1ns, Task::evict_more);
  return true;
}

void Evictor::resume() {
  const std::int64_t timeouts = store_.tally.server.eviction_timeouts;
  if (!store_.keyspace.heap().has_room_for({})) make_room({});
  timer_set_ = store_.tally.server.eviction_timeouts != timeouts;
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

/// evictionPoolPopulate
template <KeySet Keys, class Ranker>
bool Evictor::offer_sample(Database& database) {
  auto& table = candidates_in<Keys>(database);
  auto& room = std::get < Keys == KeySet::all ? 0 : 1 > (std::tie(sampled_keys_, sampled_ttls_));
  using Slot = std::remove_pointer_t<std::ranges::range_value_t<decltype(room)>>;
  const Hash start = table.template draw_start<sample_lines<Slot>>(random_);
  if constexpr (Keys == KeySet::with_ttl) database.keys.slots().prefetch<sample_lines<Entry>>(table.last_drawn_start());

  TableHost& host = store_.keyspace.host();
  const auto score_of = [&](const Slot& slot) { return Ranker::score(store_.stamps, database, slot); };
  const auto order_of = [&](const Slot& slot) { return table.order_of(slot); };
  const auto offer = [&](auto sample) {
    __asm__ volatile("" ::: "memory");  // Or GCC carries the walk's values over, and runs out of registers.
    pool_.offer(sample, table.slots().data(), database.number, table.scanned_array().within, score_of, order_of);
    store_.cpu.spend(Work::eviction_sample, std::ssize(sample));
    return !sample.empty();
  };
  constexpr std::size_t default_size = Config{}.maxmemory_samples;
  std::array<Slot*, default_size + 1> default_room;
  const auto usual = std::span{default_room}.template first<default_size>();
  if (room.size() == default_room.size() && sample_at_once(table, usual, start, host, random_)) [[likely]]
    return offer(usual);
  return offer(sample_keys(table, std::span{room}.first(room.size() - 1), start, host, random_));
}

template <KeySet Keys, class Ranker>
bool Evictor::evict_best() {
  std::vector<Database>& databases = store_.keyspace.databases();
  for (;;) {
    bool any_candidate = false;
    for (Database& database : databases) {
      if (candidates_in<Keys>(database).empty()) continue;
      if (offer_sample<Keys, Ranker>(database) || !store_.version.empty_sample_refuses) any_candidate = true;
    }
    if (!any_candidate) return false;
    // The pool outlives each eviction, so a candidate may since have been deleted, or have lost its TTL.
    while (const KeyAddress* candidate = pool_.take_best()) {
      Database& database = databases.size() == 1 ? databases.front() : databases[candidate->database];
      candidates_in<Keys>(database).step(store_.keyspace.host());
      Entry* entry = database.keys.slots().find_again(candidate->hash, candidate->index);
      if (entry == nullptr || (Keys == KeySet::with_ttl && !entry->has_ttl())) continue;
      store_.evict(database, *entry);
      return true;
    }
  }
}

template <KeySet Keys>
bool Evictor::evict_at_random() {
  std::vector<Database>& databases = store_.keyspace.databases();
  for (std::size_t turn = 0; turn < databases.size(); ++turn) {
    if (++next_database_ >= databases.size()) next_database_ = 0;
    Database& database = databases[next_database_];
    auto& table = candidates_in<Keys>(database);
    if (table.empty()) continue;
    auto pick = try_random_key(table, store_.keyspace.host(), random_);
    while (!pick.found) pick = try_random_key(table, store_.keyspace.host(), random_);
    const Hash victim = pick.slot->hash;
    table.step(store_.keyspace.host());
    if constexpr (Keys == KeySet::with_ttl) database.keys.slots().prefetch<2>(table.last_drawn_start());
    store_.cpu.spend(Work::eviction_sample);
    store_.evict(database, *database.keys.slots().find(victim));
    return true;
  }
  return false;
}

bool Evictor::evict_exactly() {
  const std::optional<KeyAddress> victim = store_.pop_exact_victim();
  if (!victim) return false;
  Database& database = store_.keyspace.databases()[victim->database];
  store_.evict(database, *store_.keyspace.find(database, victim->hash));
  return true;
}

}  // namespace evictsim::sim
