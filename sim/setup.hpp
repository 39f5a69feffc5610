#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/costs.hpp"
#include "sim/events.hpp"
#include "sim/request.hpp"
#include "sim/settings.hpp"
#include "sim/versions.hpp"

namespace evictsim::sim {

inline constexpr int max_primaries = 1000;
inline constexpr std::int64_t max_series_rows = 200'000;
inline constexpr Duration max_run_time = std::chrono::hours{24 * 3650};

struct Replication {
  int replicas = 0;  ///< For each primary. They are alike, so one is simulated.
  Duration lag = 1ms;
  double read_share = 0;  ///< The share of reads that go to the replica.
};

/// Everything about a run but its requests.
struct Setup {
  const Version* version = default_version;
  Allocator allocator = Allocator::jemalloc;
  bool is_32_bit = false;  ///< With no maxmemory, such a build limits itself to 3 GB under noeviction.
  Config config = default_config(*version);
  CostTable costs{};  ///< All zero: work takes no time.
  std::uint64_t seed = 1;

  Duration unix_time_at_zero{};      ///< The LRU and LFU clocks tick on Unix seconds and minutes.
  Duration warmup{};                 ///< Totals leave out what happens before this.
  std::optional<Duration> interval;  ///< Between series rows. Without it, a round one that gives at most 240 rows.

  int primaries = 1;  ///< More than one is a cluster; `config` applies to each.
  int clients = 1;    ///< Connected to each primary. They hold memory, and thousands raise hz.
  Replication replication;
  std::optional<Bytes> startup_memory;  ///< In place of the version's, when INFO gives it.

  std::vector<Duration> fill_delays;  ///< By family: from a miss to the client's write. Zero where absent.
  std::vector<Event> events;
  std::optional<KeyId> follow;  ///< The key whose story to tell.

  /// The requests are those of one key in this many, a power of two. The limits, the pace of expiry and every figure
  /// of the outcome are scaled to match.
  std::int64_t sampling = 1;
  /// The run is an abridgement of one this many times as long, and peaks of misses are timed as in that one.
  std::int64_t speed = 1;
};

}  // namespace evictsim::sim
