#pragma once

#include <cstdint>

#include "sim/store.hpp"
#include "sim/victims.hpp"

namespace evictsim::sim {

/// Keeps memory within maxmemory (performEvictions).
class Evictor {
 public:
  Evictor(Store& store, std::uint64_t seed);

  /// Takes up the store's settings.
  void configure();
  void forget_candidates() { victims_.forget_candidates(); }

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
  bool evict_one();

  /// Remembers the latest write, so that a burst of evictions can be put down to it.
  void note_write(Bytes size, std::uint16_t family) {
    last_write_.trigger_bytes = size;
    last_write_.family = family;
  }

 private:
  bool evict_next();
  bool go_on_evicting(Instant start, Bytes debt, Bytes unpaid);
  bool has_to_pause(Instant start);
  void note_burst(Instant start, Bytes debt, std::int64_t victims, bool continued);

  Store& store_;
  bool needs_ttl_ = false;
  Duration time_limit_{};
  bool timer_set_ = false;
  bool has_paused_ = false;
  EvictionBurst last_write_;
  EvictionBurst burst_;
  EvictionBurst Highlights::* burst_kind_ = nullptr;
  Victims victims_;
};

}  // namespace evictsim::sim
