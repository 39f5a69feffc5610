#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

#include "sim/units.hpp"

namespace evictsim::sim {

/// A unit of work that the server's main thread does. Each is counted, and priced from a cost table.
enum class Work : std::uint8_t {
  command,
  write,
  value_kib,
  cron_tick,
  expiry_bucket,
  expiry_examine,
  expiry_delete,
  eviction_sample,
  eviction_delete,
  free_string,
  free_element,
  free_key,
  rehash_bucket,
  fork_mib,
  load_key,
};

enum class Cause : std::uint8_t { commands, expiry, eviction, freeing, rehashing, other };
inline constexpr std::size_t cause_count = 6;

struct WorkUnit {
  std::string_view name;
  Cause cause;
  std::string_view help;
};

/// In the order of `Work`.
inline constexpr std::array work_units{
    WorkUnit{"command", Cause::commands, "Reading, running and answering any command"},
    WorkUnit{"write", Cause::commands, "What storing a value adds to a command"},
    WorkUnit{"value_kib", Cause::commands, "Copying 1 KiB of a value in or out"},
    WorkUnit{"cron_tick", Cause::other, "A background tick with nothing to do"},
    WorkUnit{"expiry_bucket", Cause::expiry, "Visiting a bucket in active expiry or SCAN"},
    WorkUnit{"expiry_examine", Cause::expiry, "Examining a key's deadline there"},
    WorkUnit{"expiry_delete", Cause::expiry, "Deleting an expired key"},
    WorkUnit{"eviction_sample", Cause::eviction, "Sampling and scoring a key"},
    WorkUnit{"eviction_delete", Cause::eviction, "Deleting a victim"},
    WorkUnit{"free_string", Cause::freeing, "Freeing a removed key's string, if it is too long to share its header"},
    WorkUnit{"free_element", Cause::freeing, "Freeing an element of a large collection, or a block of a list"},
    WorkUnit{"free_key", Cause::freeing, "Freeing a key in a flush"},
    WorkUnit{"rehash_bucket", Cause::rehashing, "Moving a bucket to a resized table"},
    WorkUnit{"fork_mib", Cause::other, "Forking, for each MiB of used memory"},
    WorkUnit{"load_key", Cause::other, "Loading a key or an element at a restart"},
};

template <class Value>
struct PerWork : std::array<Value, work_units.size()> {
  using std::array<Value, work_units.size()>::operator[];
  constexpr auto& operator[](this auto& self, Work work) { return self[std::size_t{std::to_underlying(work)}]; }
};

using CostTable = PerWork<Duration>;
using WorkCounts = PerWork<std::int64_t>;

}  // namespace evictsim::sim
