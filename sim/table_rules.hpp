#pragma once

#include <cstdint>

#include "sim/units.hpp"
#include "sim/versions.hpp"

/// When a server's hash tables resize, to what, and what they weigh.
namespace evictsim::sim::table_rules {

inline constexpr std::int64_t bucket_slots = 7;
inline constexpr Bytes cache_line_bucket{64};
inline constexpr std::int64_t chain_node_size = 16;

/// The keys that `buckets` hold before growth is first tried.
constexpr std::int64_t capacity(TableKind kind, std::int64_t buckets) {
  return kind == TableKind::bucketed ? buckets * bucket_slots : buckets;
}

/// In a bucketed table a full bucket gives its last slot to a link, so each further one adds room for six keys.
constexpr std::int64_t overflow_buckets(std::int64_t keys) { return (keys - 2) / (bucket_slots - 1); }

[[nodiscard]] std::int64_t buckets_for(TableKind kind, std::int64_t keys);
[[nodiscard]] Bytes array_bytes(TableKind kind, Allocator allocator, std::int64_t buckets);

/// Whether a table that is at its capacity is so full that it grows during a fork, or against maxmemory.
[[nodiscard]] bool grows_during_fork(const Version& version, std::int64_t keys, std::int64_t buckets);
[[nodiscard]] bool grows_past_maxmemory(const Version& version, std::int64_t keys, std::int64_t buckets);

/// The table shrinks when it holds this many keys or fewer; negative if it cannot.
[[nodiscard]] std::int64_t shrink_threshold(const Version& version, std::int64_t buckets, bool during_fork);

/// The expected size of a table that has grown to `keys`: its array, and the nodes or buckets that collisions add.
[[nodiscard]] Bytes expected_bytes(TableKind kind, Allocator allocator, std::int64_t keys);

}  // namespace evictsim::sim::table_rules
