#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "sim/histogram.hpp"

namespace evictsim::sim {

/// Takes the latency of every command. Most wait for nothing, so the short ones have a table of even steps.
class LatencyMeter {
 public:
  void add(Duration latency) {
    if (latency > recent_max_) [[unlikely]]
      recent_max_ = latency;
    if (const auto step = static_cast<std::uint64_t>(latency.count()) / step_ticks; step < short_.size()) [[likely]]
      ++short_[step];
    else
      add_long(latency);
  }

  /// The longest since the last call.
  Duration take_recent_max() {
    max_ = std::max(max_, recent_max_);
    return std::exchange(recent_max_, {});
  }

  [[nodiscard]] Histogram histogram() const {
    Histogram all = long_;
    const Duration max = std::max(max_, recent_max_);
    for (std::size_t step = 0; step < short_.size(); ++step)
      if (short_[step] > 0) all.add(std::min(max, Duration{step * step_ticks + step_ticks / 2}), short_[step]);
    all.add(max, 0);
    return all;
  }

 private:
  static constexpr std::uint64_t step_ticks = 16;

  [[gnu::noinline]] void add_long(Duration latency) { long_.add(latency); }

  Duration recent_max_{};
  Duration max_{};
  Histogram long_;
  std::array<std::int64_t, 512> short_{};
};

}  // namespace evictsim::sim
