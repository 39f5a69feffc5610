#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "sim/admissions.hpp"
#include "sim/costs.hpp"
#include "sim/histogram.hpp"
#include "sim/request.hpp"
#include "sim/units.hpp"

namespace evictsim::sim {

/// What happened to the keys of a family, or of all.
struct KeyCounters {
  std::int64_t keyspace_hits = 0;
  std::int64_t keyspace_misses = 0;
  std::int64_t writes = 0;           ///< Values stored or changed, fills included.
  std::int64_t fills = 0;            ///< Writes that follow a miss.
  std::int64_t duplicate_fills = 0;  ///< Fills that found the key already filled by another client.
  std::int64_t rejected_writes = 0;
  std::int64_t created_keys = 0;  ///< Equals the resident keys plus the six kinds of removal below.
  std::int64_t evicted_live = 0;
  std::int64_t evicted_dead = 0;
  std::int64_t expired_lazy = 0;
  std::int64_t expired_active = 0;
  std::int64_t deleted_keys = 0;  ///< By a command.
  std::int64_t dropped_keys = 0;  ///< By a flush, a restart or a failover.

  [[nodiscard]] std::int64_t reads() const { return keyspace_hits + keyspace_misses; }
  [[nodiscard]] std::int64_t evicted_keys() const { return evicted_live + evicted_dead; }
  [[nodiscard]] std::int64_t expired_keys() const { return expired_lazy + expired_active; }
  /// Zero if nothing was read.
  [[nodiscard]] double hit_rate() const {
    return reads() == 0 ? 0 : static_cast<double>(keyspace_hits) / static_cast<double>(reads());
  }
  /// Adds `other`, `times` over; -1 subtracts.
  void add(const KeyCounters& other, std::int64_t times = 1);
  /// For a run that is `speed` times as long, but has the same events and ends with the same keys.
  [[nodiscard]] KeyCounters extended(std::int64_t speed) const;
};

/// What the server as a whole did.
struct ServerCounters {
  WorkCounts work{};
  std::array<Duration, cause_count> cpu{};
  Duration expire_cycle_time{};  ///< Includes the freeing done inside the cycles.
  std::int64_t expired_time_cap_reached_count = 0;
  std::int64_t propagated_deletes = 0;    ///< DELs sent to each replica for expired and evicted keys.
  std::int64_t unavailable_requests = 0;  ///< Sent while the server was down.

  [[nodiscard]] Duration cpu_for(Cause cause) const { return cpu[std::to_underlying(cause)]; }
  [[nodiscard]] Duration total_cpu() const;
  void add(const ServerCounters& other, std::int64_t times = 1);
};

/// What is resident at an instant. A family has no tables, overhead or replica of its own.
struct Gauges {
  std::int64_t keys = 0;
  std::int64_t expires = 0;
  std::int64_t stale_keys = 0;  ///< Past their deadline, yet resident.
  Bytes stale_bytes;
  Bytes data_bytes;      ///< Keys and values with their headers, stale ones included.
  Bytes table_bytes;     ///< Bucket arrays, and the nodes and overflow buckets that depend on collisions.
  Bytes overhead_bytes;  ///< Start-up memory, clients, the backlog, and values waiting to be freed.
  Bytes maxmemory;
  std::int64_t replica_stale_keys = 0;
  Bytes replica_stale_bytes;

  [[nodiscard]] Bytes used_memory() const { return data_bytes + table_bytes + overhead_bytes; }
  void add(const Gauges& other, std::int64_t times = 1);
};

/// The worst of a stretch of time.
struct Peaks {
  std::int64_t misses_per_second = 0;
  Bytes used_memory;
  Duration latency{};

  void raise_to(const Peaks& other);
};

/// The server as INFO would show it at `time`.
struct Reading {
  Instant time;
  KeyCounters counters;
  ServerCounters server;
  Gauges gauges;
  Peaks peaks;  ///< In a series row: since the row before.
};

/// A whole run, less its warm-up, for the deployment, one node or one family.
struct Summary : Reading {
  Histogram latency;        ///< Of each command: waiting, plus its own work. Not kept by family.
  Histogram eviction_idle;  ///< How long each victim had gone untouched.
  Histogram expiry_delay;   ///< From deadline to deletion, which is when the `expired` notification fires.
  Histogram resident_idle;  ///< Of the keys that remain. Not kept by family.
  std::optional<Instant> first_eviction;  ///< These three look at the warm-up too.
  std::optional<Instant> first_live_eviction;
  std::optional<Instant> first_rejected_write;
  ByTtl<ByTag<std::int64_t>> tagged_misses;  ///< Kept by family only.
};

/// The longest that one piece of work held the main thread.
struct Stall {
  Instant at;
  Duration length{};
  Cause cause = Cause::other;
};

/// The most keys evicted on behalf of one write or one table's growth.
struct EvictionBurst {
  Instant at;
  std::int64_t keys = 0;
  Bytes trigger_bytes;       ///< The value written, or the new bucket array.
  std::uint16_t family = 0;  ///< Of the write.
};

/// Single moments that explain a run.
struct Highlights {
  Stall worst_stall;
  Stall worst_free;  ///< The longest that freeing one value blocked.
  std::uint16_t worst_free_family = 0;
  EvictionBurst worst_write_burst;
  EvictionBurst worst_growth_burst;
};

enum class KeyEvent : std::uint8_t {
  created,
  loaded,
  written,
  hit,
  missed,
  ttl_changed,
  refused,
  evicted,
  expired_lazily,
  expired_actively,
  deleted,
  dropped,
};

/// What OBJECT and PTTL would say of a resident key.
struct KeyState {
  Bytes bytes;
  Duration idle{};
  std::optional<int> lfu_counter;  ///< Under an LFU policy.
  std::optional<Instant> deadline;
};

/// A line in the story of the followed key.
struct StoryLine {
  Instant at;  ///< Of the last of `times` like events in a row.
  KeyEvent event = KeyEvent::created;
  std::int64_t times = 1;
  std::optional<KeyState> state;  ///< Just before a hit or a removal; just after a write.
};

struct Outcome {
  Summary totals;
  std::vector<Summary> families;  ///< By Request::family, up to the highest seen.
  std::vector<Summary> nodes;     ///< By primary; empty unless there are several.
  std::vector<Reading> series;    ///< Counters run from time zero.
  Duration interval{};
  Highlights highlights;
  std::vector<StoryLine> story;
  Admissions admissions;  ///< Kept in a sample only.
};

}  // namespace evictsim::sim
