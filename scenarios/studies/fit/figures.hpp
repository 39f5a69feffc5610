#pragma once

#include <algorithm>
#include <cmath>

namespace evictsim::scenarios::fitting {

inline constexpr double tolerated_hit_rate_error = 0.015;

/// What a fit is judged by. Events are per second, and sizes are bytes.
struct Figures {
  double hit_rate = 0;
  double evictions = 0;
  double expiries = 0;
  double keys = 0;
  double used_memory = 0;
};

/// Evictions and expiries are left out: they come in waves, which a few minutes of INFO can miss.
[[nodiscard]] inline bool agree(const Figures& observed, const Figures& simulated) {
  return std::abs(simulated.hit_rate - observed.hit_rate) <=
             std::min(tolerated_hit_rate_error, 0.002 + 0.2 * (1 - observed.hit_rate)) &&
         std::abs(simulated.used_memory - observed.used_memory) <= 0.1 * observed.used_memory &&
         std::abs(simulated.keys - observed.keys) <= 0.1 * observed.keys;
}

/// The live keys that have been idle for at most some time.
struct IdlePoint {
  double seconds = 0;
  double observed = 0;
  double fitted = 0;
};

}  // namespace evictsim::scenarios::fitting
