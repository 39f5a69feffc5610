#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "sim/histogram.hpp"
#include "sim/memory_model.hpp"
#include "workloads/dumps/deadline_calendar.hpp"
#include "workloads/dumps/dump_reader.hpp"

namespace evictsim::workloads {

inline constexpr std::size_t biggest_keys_kept = 20;

/// Some keys, and what they take without their share of the tables.
struct Holding {
  std::int64_t keys = 0;
  Bytes bytes;

  void add(Bytes size) { ++keys, bytes += size; }
};

struct FamilyHolding {
  Holding all;
  Holding without_ttl;
  Holding dead;
};

struct BigKey {
  Bytes bytes;
  std::string name;
  sim::StoredKey key;
  DumpType type = DumpType::string;
  std::int64_t elements = 1;
};

/// A dump's memory as one server would hold it.
struct DumpMemory {
  sim::Allocator allocator = sim::Allocator::jemalloc;
  FamilyHolding total;
  Bytes table_bytes;
  Bytes used_memory;
  std::vector<FamilyHolding> families;
  std::array<Holding, dump_type_names.size()> types;
  std::array<Holding, 64> sizes;  ///< At n, the keys that take from 2^n bytes up to twice that.
  std::vector<BigKey> biggest;    ///< The biggest first.
};

struct DumpStatistics {
  DumpMetadata metadata;
  DumpMemory memory;
  std::int64_t databases = 0;  ///< That hold keys.
  sim::Histogram idle;
  sim::Histogram time_left;  ///< Of the live keys with a TTL.
  std::array<std::int64_t, 256> lfu_counters{};
  std::vector<DeadlineCliff> cliffs;
  std::vector<std::string> notes;
};

/// Reads a dump to its end, in bounded memory. Of `allocators`, it takes the first unless another explains the memory
/// that the saving server reported. `on_batch` sees every key.
[[nodiscard]] DumpStatistics measure_dump(DumpReader& dump, const sim::Version& version, const sim::Config& config,
                                          std::span<const sim::Allocator> allocators,
                                          const std::function<void(std::span<const sim::StoredKey>)>& on_batch);

}  // namespace evictsim::workloads
