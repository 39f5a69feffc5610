#pragma once

#include <cstdint>
#include <vector>

#include "sim/eviction_pool.hpp"
#include "sim/instruction_set.hpp"
#include "sim/store.hpp"

namespace evictsim::sim {

/// Keeps memory within maxmemory (performEvictions).
class Evictor {
 public:
  Evictor(Store& store, std::uint64_t seed);

  /// Takes up the store's settings.
  void configure();
  void forget_candidates() { pool_ = {}; }

  /// Evicts until used memory and a command's `arguments` fit, or its time is up, when a timer goes on with the rest.
  /// False if nothing more can be evicted, so that a write has to be refused. Call only when over the limit.
  bool make_room(Bytes arguments) {
    const Heap& heap = store_.keyspace.heap();
    const Instant start = store_.cpu.now();
    const Bytes debt = heap.used + arguments - heap.limit;
    if (!evict_one()) return false;
    return heap.has_room_for(arguments) || go_on_evicting(start, debt, heap.used + arguments - heap.limit);
  }
  /// The timer's round.
  void resume();
  /// False if there is no candidate.
  bool evict_one() { return (this->*evict_one_)(); }

  /// Remembers the latest write, so that a burst of evictions can be put down to it.
  void note_write(Bytes size, std::uint16_t family) { last_write_ = {.trigger_bytes = size, .family = family}; }

 private:
  template <KeySet Keys, class Ranker>
  EVICTSIM_HOT_LOOP bool evict_best();
  /// False if the sample was empty.
  template <KeySet Keys, class Ranker>
  bool offer_sample(Database& database);
  template <KeySet Keys>
  EVICTSIM_HOT_LOOP bool evict_at_random();
  bool evict_exactly();
  bool evict_nothing() { return false; }
  template <KeySet Keys>
  void choose_ranking(Ranking ranking);

  bool go_on_evicting(Instant start, Bytes debt, Bytes unpaid);
  bool has_to_pause(Instant start);
  void note_burst(Instant start, Bytes debt, std::int64_t victims, bool continued);

  Store& store_;
  bool (Evictor::*evict_one_)() = nullptr;
  std::vector<Entry*> sampled_keys_;
  std::vector<TtlEntry*> sampled_ttls_;
  Duration time_limit_{};
  bool timer_set_ = false;
  std::size_t next_database_ = 0;
  EvictionBurst last_write_;
  EvictionBurst burst_;
  EvictionBurst Highlights::* burst_kind_ = nullptr;
  EvictionPool pool_;
  QuickRandom random_;
};

}  // namespace evictsim::sim
