#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sim/setup.hpp"
#include "workloads/generators/family.hpp"
#include "workloads/traces/trace.hpp"

namespace evictsim::scenarios {

inline constexpr int scenario_format = 1;

struct Recording;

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

  [[nodiscard]] Bytes ram_for(Bytes peak_used_memory) const;
};

/// What the measurements behind a fitted scenario can speak for.
struct Evidence {
  std::optional<Bytes> largest_maxmemory;  ///< Past this, answers are extrapolated.
  std::optional<double> fragmentation;     ///< The mem_fragmentation_ratio of an INFO reply.
  std::vector<std::string> notes;          ///< Sentences that every answer repeats.

  [[nodiscard]] bool covers(Bytes maxmemory) const {
    return !largest_maxmemory || (maxmemory != Bytes{} && maxmemory <= *largest_maxmemory);
  }
};

/// A server, its workload and what happens to it, as plain data. scenario_fields.cpp describes each field.
struct Scenario {
  std::string name;      ///< The file or built-in name, for messages.
  std::string question;  ///< The one line that `examples` shows.
  std::string description;
  std::vector<std::string> notes;  ///< What was assumed in reading the server's files, as sentences.

  const sim::Version* version = sim::default_version;
  std::string server_origin;  ///< Empty while `version` is the default.
  sim::Allocator allocator = sim::Allocator::jemalloc;
  std::string allocator_origin;  ///< Likewise.
  bool is_32_bit = false;
  SettingValues settings;               ///< Over the version's defaults; of two with one name, the later wins.
  std::optional<sim::CostTable> costs;  ///< In place of the version's default table.
  std::string preset;                   ///< A managed service, whose settings come before `settings`.

  int primaries = 1;
  int clients = 1;
  sim::Replication replication;
  std::optional<Bytes> startup_memory;
  Host host;

  std::optional<Duration> duration;  ///< Without it, a trace runs to its end.
  std::optional<Duration> warmup;
  std::optional<Duration> interval;
  std::uint64_t seed = 1;
  int repetition = 0;            ///< What a study added to the seed. The sample of recorded keys does not follow it.
  std::optional<double> sample;  ///< The share of keys to simulate.
  std::int64_t speed = 1;        ///< At which a study has abridged it.
  std::string follow;            ///< A recorded key, or FAMILY:RANK.

  std::vector<workloads::Family> families;
  /// Other workloads that explain the same evidence as well as `families` does, under the same family names.
  std::vector<std::vector<workloads::Family>> alternatives;
  Evidence evidence;
  std::vector<Event> events;

  std::string trace;                 ///< A path, or "-"; empty for none.
  std::string snapshot;              ///< The path of a dump to start from.
  SettingValues trace_flags;         ///< How to read the trace, by the names of workloads::trace_flags().
  std::vector<std::string> protect;  ///< Recorded families that must lose nothing.

  /// The trace and the snapshot, if a study has already read them into memory.
  std::shared_ptr<const Recording> recording;

  [[nodiscard]] bool is_recorded() const { return !trace.empty() || !snapshot.empty(); }
  /// False if the trace or the snapshot is a pipe.
  [[nodiscard]] bool can_be_reread() const;
  [[nodiscard]] bool protects(std::string_view family) const;
  /// The evidence as it bears on one primary, which has its share of the workload.
  [[nodiscard]] Evidence node_evidence() const;
  /// Unknown if the run lasts as long as its trace.
  [[nodiscard]] std::optional<Instant> end() const;
  /// One key in this many is simulated: `sample` at the nearest power of two.
  [[nodiscard]] std::int64_t sampling() const;
  /// The same with one workload alone: 0 for `families`, and from 1 the alternatives.
  [[nodiscard]] Scenario with_alternative(std::size_t index) const;
};

/// The settings at time zero. Throws workloads::InputError, naming its origin, for one that the server would refuse.
[[nodiscard]] sim::Config config_of(const Scenario& scenario);

/// The same after `changes`.
[[nodiscard]] sim::Config changed(sim::Config config, const sim::Version& version, const SettingValues& changes);

/// Where a setting got its value: a SettingValue::origin, or "default".
[[nodiscard]] std::string origin_of(const Scenario& scenario, const sim::Setting& setting);

[[nodiscard]] workloads::TraceOptions trace_options_of(const Scenario& scenario);

/// Throws workloads::InputError if the fields contradict each other or leave nothing to run.
void check(const Scenario& scenario);

}  // namespace evictsim::scenarios
