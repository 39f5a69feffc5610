#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace evictsim::sim {

/// The keys that a policy may evict.
enum class KeySet : std::uint8_t { none, all, with_ttl };

/// How a policy picks among them.
enum class Ranking : std::uint8_t { idle_time, time_since_write, frequency, deadline, random, exact_lru, belady };

struct Policy {
  std::string_view name;
  KeySet keys;
  Ranking ranking;

  /// A yardstick shows what is left to gain; no server offers it.
  [[nodiscard]] constexpr bool is_yardstick() const { return ranking >= Ranking::exact_lru; }
  [[nodiscard]] constexpr bool uses_stamps() const {
    return ranking != Ranking::deadline && ranking != Ranking::random;
  }
  friend bool operator==(const Policy&, const Policy&) = default;
};

inline constexpr std::array policies{
    Policy{"noeviction", KeySet::none, Ranking::random},
    Policy{"allkeys-lru", KeySet::all, Ranking::idle_time},
    Policy{"allkeys-lfu", KeySet::all, Ranking::frequency},
    Policy{"allkeys-random", KeySet::all, Ranking::random},
    Policy{"allkeys-lrm", KeySet::all, Ranking::time_since_write},
    Policy{"volatile-lru", KeySet::with_ttl, Ranking::idle_time},
    Policy{"volatile-lfu", KeySet::with_ttl, Ranking::frequency},
    Policy{"volatile-random", KeySet::with_ttl, Ranking::random},
    Policy{"volatile-lrm", KeySet::with_ttl, Ranking::time_since_write},
    Policy{"volatile-ttl", KeySet::with_ttl, Ranking::deadline},
    Policy{"exact-lru", KeySet::all, Ranking::exact_lru},
    Policy{"belady", KeySet::all, Ranking::belady},
};

}  // namespace evictsim::sim
