#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/scan.hpp"
#include "sim/store.hpp"

namespace evictsim::sim {

/// Hunts for dead keys that nobody asks for (activeExpireCycle).
class Expirer {
 public:
  Expirer(Store& store, std::uint64_t seed) : store_{store}, random_{seed} {}

  /// Cron's cycle.
  void run_slow_cycle(std::int64_t hz);
  /// The event loop's cycle, if it is due.
  void run_fast_cycle();
  /// Never, unless the last cycle ran out of time.
  [[nodiscard]] Instant fast_cycle_due() const { return timed_out_ ? last_fast_start_ + 2 * fast_budget() : never; }

  /// Until this time cycles can find nothing, so that skip_cycles() can stand for any number of them.
  [[nodiscard]] Instant quiet_until() const;
  /// Moves the cursors on, and pays, as `cycles` slow ones that find nothing would.
  void skip_cycles(std::int64_t cycles);

 private:
  struct Sweep {
    Hash cursor = 0;                         // A hash for a table scan, a count of buckets for a bucket cursor.
    std::int64_t examined_since_search = 0;  // Pays for the next search for the earliest deadline.
  };
  struct Batch {
    ScanProgress seen;
    bool wrapped = false;
  };

  [[nodiscard]] std::int64_t effort() const { return store_.config.active_expire_effort - 1; }
  [[nodiscard]] Duration fast_budget() const { return 1000us + 250us * effort(); }
  [[nodiscard]] ScanProgress batch_goal(const Database& database) const;
  [[nodiscard]] bool is_too_sparse(const Database& database) const;
  [[nodiscard]] bool is_overwhelmed();

  void run_cycle(Duration budget);
  /// A sample's cycle does the work of many ticks. Where writes are refused, keys would wait that much longer for room,
  /// so what it frees is let go a tick's share at a time.
  void share_out(Bytes freed, Duration period);
  void hold_back(Bytes bytes);
  /// False if the time ran out.
  bool visit(Database& database, Instant stop);
  Batch scan_table(Database& database, ScanProgress goal);
  Batch walk_buckets(Database& database, ScanProgress goal);
  Batch pick_random_keys(Database& database, ScanProgress goal);
  void delete_dead(Database& database, std::span<const Hash> dead);

  Store& store_;
  std::array<Sweep, max_databases> sweeps_{};
  std::size_t next_database_ = 0;
  bool timed_out_ = false;
  Instant last_fast_start_ = time_zero - 1s;
  std::int64_t batches_ = 0;  // In this cycle.
  std::int64_t ticks_ = 0;
  std::vector<Hash> dead_ = std::vector<Hash>(64);
  std::int64_t expired_in_batch_ = 0;
  QuickRandom random_;
};

}  // namespace evictsim::sim
