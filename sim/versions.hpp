#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "sim/policies.hpp"
#include "sim/units.hpp"

namespace evictsim::sim {

enum class Allocator : std::uint8_t { jemalloc, jemalloc_system, libc };
inline constexpr std::array<std::string_view, 3> allocator_names{"jemalloc", "jemalloc-system", "libc"};
constexpr std::string_view name_of(Allocator allocator) { return allocator_names[static_cast<std::size_t>(allocator)]; }

/// How active expiry picks the keys that it examines.
enum class ExpiryWalk : std::uint8_t {
  random_keys,    ///< 20 random keys, repeated while more than a quarter are dead.
  bucket_cursor,  ///< Buckets 0, 1, 2...
  table_scan,     ///< Buckets in SCAN order.
};

/// Which keys of the last bucket reach an eviction sample that has no room for them all.
enum class ChainSampling : std::uint8_t { newest_first, fair };

enum class TableKind : std::uint8_t {
  chained,          ///< A node for every key.
  chained_compact,  ///< A node only for a key that arrives in an occupied bucket.
  bucketed,         ///< Seven keys in each 64-byte bucket.
};

enum class KeyLayout : std::uint8_t {
  own_block,        ///< The key's text is an allocation of its own.
  in_entry,         ///< It shares the table node's.
  in_object,        ///< It shares the value header's, as does the value if both fit a cache line.
  in_large_object,  ///< Likewise, up to two cache lines.
};

/// How a large hash or sorted set fills. A set's is alike in every release.
struct MemberTables {
  int hash_write_steps = 1;  ///< The rehash steps that a new member causes: two if it is looked for, then added.
  int sorted_set_write_steps = 2;
  bool presizes_hashes = true;  ///< Leaving the compact form gives a table that fits, not one that has to grow.
  bool presizes_sorted_sets = true;
  int skip_list_levels = 32;
};

/// Every way in which releases differ. Code asks a column, never the name.
struct Version {
  std::string_view name;
  ExpiryWalk expiry_walk = ExpiryWalk::table_scan;
  ChainSampling chain_sampling = ChainSampling::fair;
  TableKind table = TableKind::chained;
  KeyLayout key_layout = KeyLayout::own_block;
  MemberTables member_tables;

  bool expiry_stops_at_wrap = false;  ///< A database's turn ends when the cursor wraps.
  bool eager_resize = false;          ///< Tables shrink at 1/8 on delete, and cron retries a refused growth.
  bool rehashes_own_bucket = false;  ///< An insert moves its bucket first, so a new key stays at the head of its chain.
  bool growth_guard = true;          ///< maxmemory holds table growth back.
  bool presizes_on_load = true;      ///< A dump's hints size the tables. Otherwise they grow as its keys arrive.
  bool empty_sample_refuses = false;   ///< Eviction gives up if a sample of a sparse table comes back empty.
  bool evicts_in_config_set = false;   ///< A lower maxmemory gets a round at once, on top of the timer's first.
  bool sampling_restamps = false;      ///< Scoring a key under LFU stores its decay, and starts its period anew.
  bool cluster_has_databases = false;  ///< Otherwise a cluster has database 0 alone.
  bool shares_integers = true;
  bool compact_sets = true;  ///< Small sets of strings are one block, and large ones need no node for a lone key.
  bool listpacks = true;     ///< Compact collections are listpacks, not ziplists.
  bool peek_touches = false;
  bool set_xx_touches_twice = false;
  bool past_expire_counts = false;   ///< EXPIRE with a deadline in the past adds to expired_keys.
  bool stores_past_deadline = true;  ///< SET with a deadline in the past stores a dead key.
  bool past_set_counts = false;      ///< Otherwise, the old key that it removes adds to expired_keys.
  bool shrinks_client_buffers = true;
  bool replicates_deadlines = true;  ///< Replicas get absolute times, so lag does not lengthen a TTL.

  // Which settings exist, and their defaults.
  bool has_expire_effort = true;
  bool has_tenacity = true;
  bool has_lazy_user_commands = true;
  bool has_latency_tracking = true;
  bool has_dynamic_hz = true;
  bool has_lrm = false;
  bool lazyfree_by_default = false;
  int max_samples = 2147483647;
  Bytes default_backlog = mebibytes(1);

  Bytes startup_memory;  ///< used_memory_startup
  Bytes client_memory;   ///< One client that keeps sending small requests.

  [[nodiscard]] constexpr bool offers(const Policy& policy) const {
    return has_lrm || policy.ranking != Ranking::time_since_write;
  }
};

inline constexpr std::array versions{
    Version{.name = "redis-5.0",
            .expiry_walk = ExpiryWalk::random_keys,
            .chain_sampling = ChainSampling::newest_first,
            .member_tables = {.hash_write_steps = 2,
                              .presizes_hashes = false,
                              .presizes_sorted_sets = false,
                              .skip_list_levels = 64},
            .growth_guard = false,
            .compact_sets = false,
            .listpacks = false,
            .peek_touches = true,
            .set_xx_touches_twice = true,
            .shrinks_client_buffers = false,
            .replicates_deadlines = false,
            .has_expire_effort = false,
            .has_tenacity = false,
            .has_lazy_user_commands = false,
            .has_latency_tracking = false,
            .startup_memory = {791'408},
            .client_memory = {61'900}},
    Version{.name = "redis-6.2",
            .expiry_walk = ExpiryWalk::bucket_cursor,
            .chain_sampling = ChainSampling::newest_first,
            .member_tables = {.hash_write_steps = 2, .presizes_hashes = false, .presizes_sorted_sets = false},
            .evicts_in_config_set = true,
            .compact_sets = false,
            .listpacks = false,
            .set_xx_touches_twice = true,
            .shrinks_client_buffers = false,
            .replicates_deadlines = false,
            .has_latency_tracking = false,
            .startup_memory = {810'144},
            .client_memory = {61'900}},
    Version{.name = "redis-7.0",
            .expiry_walk = ExpiryWalk::bucket_cursor,
            .member_tables = {.hash_write_steps = 2, .presizes_sorted_sets = false},
            .compact_sets = false,
            .startup_memory = {876'352},
            .client_memory = {22'700}},
    Version{.name = "redis-7.2", .startup_memory = {866'280}, .client_memory = {22'800}},
    Version{.name = "redis-7.4",
            .expiry_stops_at_wrap = true,
            .eager_resize = true,
            .rehashes_own_bucket = true,
            .presizes_on_load = false,
            .max_samples = 64,
            .startup_memory = {948'864},
            .client_memory = {22'800}},
    Version{.name = "redis-8.8",
            .table = TableKind::chained_compact,
            .key_layout = KeyLayout::in_object,
            .member_tables = {.sorted_set_write_steps = 1},
            .expiry_stops_at_wrap = true,
            .eager_resize = true,
            .rehashes_own_bucket = true,
            .empty_sample_refuses = true,
            .shares_integers = false,
            .stores_past_deadline = false,
            .past_set_counts = true,
            .has_lrm = true,
            .max_samples = 64,
            .startup_memory = {710'552},
            .client_memory = {2'800}},
    Version{.name = "valkey-8.0",
            .key_layout = KeyLayout::in_entry,
            .expiry_stops_at_wrap = true,
            .eager_resize = true,
            .rehashes_own_bucket = true,
            .presizes_on_load = false,
            .stores_past_deadline = false,
            .lazyfree_by_default = true,
            .max_samples = 64,
            .default_backlog = mebibytes(10),
            .startup_memory = {912'016},
            .client_memory = {18'100}},
    Version{.name = "valkey-9.1",
            .table = TableKind::bucketed,
            .key_layout = KeyLayout::in_large_object,
            .expiry_stops_at_wrap = true,
            .eager_resize = true,
            .sampling_restamps = true,
            .cluster_has_databases = true,
            .shares_integers = false,
            .past_expire_counts = true,
            .stores_past_deadline = false,
            .past_set_counts = true,
            .has_dynamic_hz = false,
            .lazyfree_by_default = true,
            .max_samples = 64,
            .default_backlog = mebibytes(10),
            .startup_memory = {927'680},
            .client_memory = {1'800}},
};

/// Null if no row has that name.
constexpr const Version* find_version(std::string_view name) {
  for (const Version& version : versions)
    if (version.name == name) return &version;
  return nullptr;
}

inline constexpr const Version* default_version = find_version("redis-7.2");

}  // namespace evictsim::sim
