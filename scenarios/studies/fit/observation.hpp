#pragma once

#include <vector>

#include "workloads/server_files/info.hpp"

namespace evictsim::scenarios::fitting {

/// One way to account for the counters. All are rates.
struct TrafficSplit {
  double reads = 0;          ///< Cache-aside.
  double fills = 0;          ///< Those of them that miss.
  double overwrites = 0;     ///< Of the keys that are read, and as popular.
  double deletes = 0;        ///< Likewise.
  double unread_writes = 0;  ///< Of new keys that nobody reads.
  double absent_reads = 0;   ///< Misses that nobody fills.

  [[nodiscard]] double keyed_requests() const { return reads + overwrites + deletes; }
};

/// A server's operating point, from INFO. Events are per second.
struct Observation {
  double seconds = 0;
  double uptime = 0;
  double reads = 0;
  double misses = 0;
  double evictions = 0;
  double expiries = 0;
  double growth = 0;          ///< Of the number of keys.
  double lasting_growth = 0;  ///< Of those without a TTL.
  double keys = 0;
  double expires = 0;
  double mean_time_left = 0;
  double used_memory = 0;  ///< As eviction counts it.
  double uncounted_memory = 0;
  double fixed_memory = 0;           ///< What INFO shows to be neither keys nor tables.
  std::vector<TrafficSplit> splits;  ///< The likeliest first.

  [[nodiscard]] double hit_rate() const { return 1 - misses / reads; }
  [[nodiscard]] double created() const;
  /// The same hit rate under this many times the load.
  [[nodiscard]] Observation at_pace(double pace) const;
  [[nodiscard]] bool evicts() const { return evictions > 0.01 * created() && evictions > 0; }
  [[nodiscard]] bool lasting_keys_grow() const { return lasting_growth > 0.02 * created() && lasting_growth > 0; }
};

/// Throws workloads::InputError if the replies show too little to fit anything.
[[nodiscard]] Observation observe(const workloads::InfoHistory& info);

}  // namespace evictsim::scenarios::fitting
