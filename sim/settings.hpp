#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <variant>

#include "sim/policies.hpp"
#include "sim/units.hpp"
#include "sim/versions.hpp"

namespace evictsim::sim {

/// The server's settings, under its own names. Start from default_config(), as a few defaults depend on the version.
struct Config {
  Bytes maxmemory;
  Policy maxmemory_policy = policies.front();
  std::int64_t maxmemory_samples = 5;
  std::int64_t maxmemory_eviction_tenacity = 10;
  std::int64_t lfu_log_factor = 10;
  std::int64_t lfu_decay_time = 1;
  std::int64_t hz = 10;
  bool dynamic_hz = true;
  bool activerehashing = true;
  std::int64_t active_expire_effort = 1;
  bool lazyfree_lazy_eviction = false;
  bool lazyfree_lazy_expire = false;
  bool lazyfree_lazy_server_del = false;
  bool lazyfree_lazy_user_del = false;
  bool lazyfree_lazy_user_flush = false;
  Bytes repl_backlog_size;
  bool latency_tracking = true;
  std::int64_t databases = 16;
  std::int64_t hash_max_listpack_entries = 512;
  Bytes hash_max_listpack_value{64};
  std::int64_t zset_max_listpack_entries = 128;
  Bytes zset_max_listpack_value{64};
  std::int64_t list_max_listpack_size = -2;
  std::int64_t set_max_intset_entries = 512;
  std::int64_t set_max_listpack_entries = 128;
  Bytes set_max_listpack_value{64};
  std::int64_t max_keys = 0;

  friend bool operator==(const Config&, const Config&) = default;
};

struct Setting {
  std::string_view name;
  std::variant<std::int64_t Config::*, Bytes Config::*, bool Config::*, Policy Config::*> field;
  std::string_view help;
  std::int64_t min = 0;
  std::int64_t max = std::numeric_limits<std::int32_t>::max();
  bool Version::* offered = nullptr;  ///< Null if every version has the setting.
  std::string_view alias;             ///< Its name before Redis 7.0.
  bool clamped = false;               ///< The server moves a value into range instead of refusing it.
  bool yardstick = false;             ///< No server has it.

  [[nodiscard]] constexpr bool exists_in(const Version& version) const {
    return offered == nullptr || version.*offered;
  }
};

inline constexpr std::array settings{
    Setting{.name = "maxmemory", .field = &Config::maxmemory, .help = "Memory limit, such as 4gb; 0 for none"},
    Setting{.name = "maxmemory-policy", .field = &Config::maxmemory_policy, .help = "Which keys to evict at the limit"},
    Setting{.name = "maxmemory-samples",
            .field = &Config::maxmemory_samples,
            .help = "Keys sampled for each eviction",
            .min = 1,
            .max = 256},
    Setting{.name = "maxmemory-eviction-tenacity",
            .field = &Config::maxmemory_eviction_tenacity,
            .help = "How long one round of eviction may block",
            .max = 100,
            .offered = &Version::has_tenacity},
    Setting{.name = "lfu-log-factor", .field = &Config::lfu_log_factor, .help = "How slowly LFU counters rise"},
    Setting{.name = "lfu-decay-time",
            .field = &Config::lfu_decay_time,
            .help = "Idle minutes that cost an LFU counter 1; 0 for never"},
    Setting{.name = "hz",
            .field = &Config::hz,
            .help = "Background ticks per second",
            .min = 1,
            .max = 500,
            .clamped = true},
    Setting{.name = "dynamic-hz",
            .field = &Config::dynamic_hz,
            .help = "Raise hz when there are many clients",
            .offered = &Version::has_dynamic_hz},
    Setting{.name = "activerehashing", .field = &Config::activerehashing, .help = "Rehash tables in the background"},
    Setting{.name = "active-expire-effort",
            .field = &Config::active_expire_effort,
            .help = "How hard to hunt for expired keys",
            .min = 1,
            .max = 10,
            .offered = &Version::has_expire_effort},
    Setting{.name = "lazyfree-lazy-eviction",
            .field = &Config::lazyfree_lazy_eviction,
            .help = "Free evicted collections in the background"},
    Setting{.name = "lazyfree-lazy-expire",
            .field = &Config::lazyfree_lazy_expire,
            .help = "Free expired collections in the background"},
    Setting{.name = "lazyfree-lazy-server-del",
            .field = &Config::lazyfree_lazy_server_del,
            .help = "Free overwritten collections in the background"},
    Setting{.name = "lazyfree-lazy-user-del",
            .field = &Config::lazyfree_lazy_user_del,
            .help = "Make DEL act as UNLINK",
            .offered = &Version::has_lazy_user_commands},
    Setting{.name = "lazyfree-lazy-user-flush",
            .field = &Config::lazyfree_lazy_user_flush,
            .help = "Make a flush free its keys in the background",
            .offered = &Version::has_lazy_user_commands},
    Setting{.name = "repl-backlog-size",
            .field = &Config::repl_backlog_size,
            .help = "Replication backlog, held once there is a replica"},
    Setting{.name = "latency-tracking",
            .field = &Config::latency_tracking,
            .help = "Keep a latency histogram for each command",
            .offered = &Version::has_latency_tracking},
    Setting{.name = "databases", .field = &Config::databases, .help = "Number of databases", .min = 1},
    Setting{.name = "hash-max-listpack-entries",
            .field = &Config::hash_max_listpack_entries,
            .help = "Most fields of a compact hash",
            .alias = "hash-max-ziplist-entries"},
    Setting{.name = "hash-max-listpack-value",
            .field = &Config::hash_max_listpack_value,
            .help = "Longest field or value of a compact hash",
            .alias = "hash-max-ziplist-value"},
    Setting{.name = "zset-max-listpack-entries",
            .field = &Config::zset_max_listpack_entries,
            .help = "Most members of a compact sorted set",
            .alias = "zset-max-ziplist-entries"},
    Setting{.name = "zset-max-listpack-value",
            .field = &Config::zset_max_listpack_value,
            .help = "Longest member of a compact sorted set",
            .alias = "zset-max-ziplist-value"},
    Setting{.name = "list-max-listpack-size",
            .field = &Config::list_max_listpack_size,
            .help = "Elements in a block of a list; -1 to -5 mean 4 to 64 KB",
            .min = -5,
            .alias = "list-max-ziplist-size"},
    Setting{.name = "set-max-intset-entries",
            .field = &Config::set_max_intset_entries,
            .help = "Most members of a compact set of integers"},
    Setting{.name = "set-max-listpack-entries",
            .field = &Config::set_max_listpack_entries,
            .help = "Most members of a compact set of strings",
            .offered = &Version::compact_sets},
    Setting{.name = "set-max-listpack-value",
            .field = &Config::set_max_listpack_value,
            .help = "Longest member of a compact set of strings",
            .offered = &Version::compact_sets},
    Setting{.name = "max-keys",
            .field = &Config::max_keys,
            .help = "A yardstick: limit the number of keys; 0 for no limit",
            .yardstick = true},
};

[[nodiscard]] Config default_config(const Version& version);

/// By name or alias, in any letter case. Null if the model has no such setting.
[[nodiscard]] const Setting* find_setting(std::string_view name);

/// Sets a setting from its redis.conf spelling. Throws std::invalid_argument with the cause; the caller adds the place.
void apply_setting(Config& config, const Version& version, std::string_view name, std::string_view text);

/// A setting's value as CONFIG GET spells it.
[[nodiscard]] std::string setting_text(const Config& config, const Setting& setting);

/// A memory value as redis.conf spells it: 1k is 1,000 bytes and 1kb is 1,024. Throws std::invalid_argument.
[[nodiscard]] Bytes parse_memory(std::string_view text);

}  // namespace evictsim::sim
