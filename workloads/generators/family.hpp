#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sim/request.hpp"
#include "workloads/generators/distribution.hpp"
#include "workloads/quantities.hpp"

namespace evictsim::workloads {

inline constexpr std::int64_t max_family_keys = std::int64_t{1} << 40;
inline constexpr std::uint32_t max_elements = 2'000'000'000;

/// The key of rank r, from 1, is asked for in proportion to 1 / r^exponent. Zero is uniform.
struct Zipf {
  double exponent = 0;
};

/// A share of the keys that takes a share of the requests, evenly.
struct Tier {
  double keys = 0;
  double requests = 0;
};

/// From the hottest tier down; the other keys share the other requests. One tier is a hot set.
using Tiers = std::vector<Tier>;

/// A new key each time.
struct Unique {};

/// Every key in turn, and round again.
struct Sequential {};

using Popularity = std::variant<Zipf, Tiers, Unique, Sequential>;

/// A stretch of time in which the rate is multiplied.
struct Burst {
  Instant at;
  Duration lasts{};
  double factor = 1;
  std::optional<Duration> every;
};

/// The rate swings around its mean as a cosine.
struct DailyCycle {
  double swing = 0;  ///< 0.5 ranges from half the mean to one and a half times it.
  Instant peak_at;
  Duration period = 24h;
};

/// A command that a family's mix can name.
struct Operation {
  std::string_view name;
  sim::Command command;
  sim::Condition condition = sim::Condition::always;
  bool fills = false;
  bool keeps_ttl = false;
};

inline constexpr std::array operations{
    Operation{.name = "get", .command = sim::Command::get, .fills = true},
    Operation{.name = "touch", .command = sim::Command::get},
    Operation{.name = "exists", .command = sim::Command::peek},
    Operation{.name = "ttl", .command = sim::Command::peek},
    Operation{.name = "set", .command = sim::Command::set},
    Operation{.name = "set_nx", .command = sim::Command::set, .condition = sim::Condition::if_absent},
    Operation{.name = "set_xx", .command = sim::Command::set, .condition = sim::Condition::if_present},
    Operation{.name = "set_keepttl", .command = sim::Command::set, .keeps_ttl = true},
    Operation{.name = "update", .command = sim::Command::update},
    Operation{.name = "push", .command = sim::Command::append},
    Operation{.name = "pop", .command = sim::Command::pop},
    Operation{.name = "trim", .command = sim::Command::trim},
    Operation{.name = "del", .command = sim::Command::del},
    Operation{.name = "unlink", .command = sim::Command::unlink},
    Operation{.name = "expire", .command = sim::Command::expire},
    Operation{.name = "persist", .command = sim::Command::persist},
};

struct MixShare {
  std::string operation;  ///< A name in `operations`.
  double weight = 1;
};

enum class Arrivals : std::uint8_t { poisson, even };

/// Keys that are used alike, and the traffic to them. scenarios/family_fields.cpp describes each field.
struct Family {
  std::string name;
  std::int64_t keys = 0;
  Popularity popularity;
  double drift = 0;          ///< Each second, this many new keys enter at the hottest rank and push the rest down.
  std::string same_keys_as;  ///< Another family, whose keys this traffic uses and is counted under.

  double rate = 0;
  Arrivals arrivals = Arrivals::poisson;
  Instant start;
  std::optional<Instant> end;
  std::vector<Burst> bursts;
  std::optional<DailyCycle> daily;
  std::vector<MixShare> mix{{.operation = "get"}};
  bool fill = true;  ///< A `get` that misses is followed by a write.
  Duration fill_delay{};
  bool preload = false;

  Distribution key_size = 20.0;
  Distribution value_size = 100.0;
  sim::ValueType type = sim::ValueType::string;
  Distribution elements = 1.0;
  std::int64_t field_size = 10;
  std::int64_t push_elements = 1;  ///< What one push adds and one pop removes.

  Distribution ttl = 0.0;  ///< Seconds; zero for none.
  double no_ttl_share = 0;
  Jitter ttl_jitter = 0.0;
  JitterDirection jitter_direction = JitterDirection::both;
  std::optional<Instant> expire_at;  ///< The deadline of every key written before it; later ones take `ttl`.

  std::int64_t database = 0;
  std::int64_t hash_tags = 0;  ///< In a cluster, the keys share this many tags; zero if they have none.
  std::string hash_tag;        ///< Or they all share this one.
  bool protect = false;

  [[nodiscard]] const std::string& owner() const { return same_keys_as.empty() ? name : same_keys_as; }
};

/// The families that have keys of their own. A position in this list is a Request::family.
inline std::vector<std::string> owner_names(const std::vector<Family>& families) {
  std::vector<std::string> names;
  for (const Family& family : families)
    if (family.same_keys_as.empty()) names.push_back(family.name);
  return names;
}

inline std::uint16_t owner_number(const Family& family, const std::vector<std::string>& owners) {
  return static_cast<std::uint16_t>(std::ranges::find(owners, family.owner()) - owners.begin());
}

}  // namespace evictsim::workloads
