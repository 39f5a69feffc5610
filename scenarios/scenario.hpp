#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sim/setup.hpp"
#include "workloads/generators/family.hpp"

namespace evictsim::scenarios {

inline constexpr int scenario_format = 1;

/// A server setting in its redis.conf spelling.
struct SettingValue {
  std::string name;
  std::string text;
  std::string origin;  ///< "--hz", "redis.conf:12", "shop.json: /settings/hz" or "preset elasticache".
};

using SettingValues = std::vector<SettingValue>;

/// Writes keys of a family, from the hottest down, or new ones if the family is unique.
struct BulkLoad {
  std::string family;
  std::int64_t keys = 0;  ///< Zero for all of the family's.
  double rate = 0;        ///< Writes per second; zero for all at once, taking no time.
};

struct Event {
  Instant at;
  std::variant<SettingValues, BulkLoad, sim::Flush, sim::ScanSweep, sim::ClientBuffers, sim::Fork, sim::Restart,
               sim::Failover>
      action;
};

/// What is assumed in turning used_memory into RAM.
struct Host {
  std::optional<Bytes> ram;
  double fragmentation = 1.2;    ///< RSS over used_memory.
  double fork_allowance = 0.25;  ///< The share of pages copied during a background save.
};

/// What the measurements behind a fitted scenario can speak for.
struct Evidence {
  std::optional<Bytes> largest_maxmemory;  ///< Past this, answers are extrapolated.
  std::optional<double> fragmentation;     ///< The mem_fragmentation_ratio of an INFO reply.
  std::vector<std::string> notes;          ///< Sentences that every answer repeats.
};

/// A server, its workload and what happens to it, as plain data. scenarios/fields.cpp describes each field.
struct Scenario {
  std::string name;      ///< The file or built-in name, for messages.
  std::string question;  ///< The one line that `examples` shows.
  std::string description;

  const sim::Version* version = sim::default_version;
  std::string server_origin;  ///< Empty while `version` is the default.
  sim::Allocator allocator = sim::Allocator::jemalloc;
  std::string allocator_origin;  ///< Likewise.
  bool is_32_bit = false;
  SettingValues settings;               ///< Over the version's defaults; of two with one name, the later wins.
  std::optional<sim::CostTable> costs;  ///< In place of the version's default table.
  std::string preset;                   ///< The managed service, if one was named.

  int primaries = 1;
  int clients = 1;
  sim::Replication replication;
  std::optional<Bytes> startup_memory;
  Host host;

  std::optional<Duration> duration;  ///< Without it, a trace runs to its end.
  std::optional<Duration> warmup;
  std::optional<Duration> interval;
  std::uint64_t seed = 1;
  std::optional<double> sample;  ///< The share of keys to simulate.
  std::string follow;            ///< A recorded key, or FAMILY:RANK.

  std::vector<workloads::Family> families;
  /// Other workloads that explain the same evidence as well as `families` does, under the same family names.
  std::vector<std::vector<workloads::Family>> alternatives;
  Evidence evidence;
  std::vector<Event> events;

  std::string trace;                 ///< A path, or "-"; empty for none.
  std::string snapshot;              ///< The path of a dump to start from.
  std::vector<std::string> protect;  ///< Recorded families that must lose nothing.

  [[nodiscard]] bool protects(std::string_view family) const;
};

/// The settings at time zero. Throws workloads::InputError, naming its origin, for one that the server would refuse.
[[nodiscard]] sim::Config config_of(const Scenario& scenario);

/// Where a setting got its value: a SettingValue::origin, or "default".
[[nodiscard]] std::string origin_of(const Scenario& scenario, const sim::Setting& setting);

/// Throws workloads::InputError if the fields contradict each other or leave nothing to run.
void check(const Scenario& scenario);

}  // namespace evictsim::scenarios
