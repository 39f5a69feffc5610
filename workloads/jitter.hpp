#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <variant>

#include "sim/units.hpp"

namespace evictsim::workloads {

/// How far each TTL strays: by a share of itself, or by a time.
using Jitter = std::variant<double, Duration>;

enum class JitterDirection : std::uint8_t { both, shorter, longer };
inline constexpr std::array<std::string_view, 3> jitter_direction_names{"both", "shorter", "longer"};

/// Applies a jitter to TTLs in nanoseconds.
class Strayer {
 public:
  Strayer(const Jitter& jitter, JitterDirection direction)
      : low_{direction == JitterDirection::longer ? 0.0 : -1.0},
        high_{direction == JitterDirection::shorter ? 0.0 : 1.0} {
    if (const auto* time = std::get_if<Duration>(&jitter))
      time_ = static_cast<double>(time->count());
    else
      share_ = std::get<double>(jitter);
  }

  /// `draw` is uniform from 0 to 1.
  double operator()(double ttl, double draw) const {
    return ttl + (low_ + (high_ - low_) * draw) * (time_ + share_ * ttl);
  }

 private:
  double low_;
  double high_;
  double time_ = 0;
  double share_ = 0;
};

}  // namespace evictsim::workloads
