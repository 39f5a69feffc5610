#pragma once

#include <cstdint>

#include "sim/units.hpp"
#include "sim/versions.hpp"

/// When a server's hash tables resize, to what, and what they weigh.
namespace evictsim::sim::table_rules {

inline constexpr std::int64_t bucket_slots = 7;
inline constexpr Bytes cache_line_bucket{64};
inline constexpr Bytes entry_node{24};
inline constexpr Bytes chain_node{16};  ///< Where a lone key needs none.

/// The keys that `buckets` hold before growth is first tried.
constexpr std::int64_t capacity(TableKind kind, std::int64_t buckets) {
  return kind == TableKind::bucketed ? buckets * bucket_slots : buckets;
}

/// The buckets of a table that is resized, or sized in advance, for `keys`.
[[nodiscard]] std::int64_t buckets_for(TableKind kind, std::int64_t keys);
/// Those of one that has doubled whenever it was full.
[[nodiscard]] std::int64_t grown_buckets(TableKind kind, std::int64_t keys);
[[nodiscard]] Bytes array_bytes(TableKind kind, Allocator allocator, std::int64_t buckets);

/// Whether a table that is at its capacity is so full that it grows during a fork.
[[nodiscard]] bool grows_during_fork(const Version& version, std::int64_t keys, std::int64_t buckets);
/// With this many keys it grows even if that takes memory past maxmemory.
[[nodiscard]] std::int64_t grows_past_maxmemory_at(const Version& version, std::int64_t buckets);

/// The table shrinks when it holds this many keys or fewer; negative if it cannot.
[[nodiscard]] std::int64_t shrink_threshold(const Version& version, std::int64_t buckets, bool during_fork);

/// The expected size of the nodes or overflow buckets that collisions add to an array.
[[nodiscard]] Bytes collision_bytes(TableKind kind, Allocator allocator, std::int64_t keys, std::int64_t buckets);

}  // namespace evictsim::sim::table_rules
