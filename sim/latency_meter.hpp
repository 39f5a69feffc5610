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
    const auto ticks = static_cast<std::uint64_t>(latency.count());
    if (ticks >= usual_below_) [[unlikely]] {
      recent_max_ = std::max(recent_max_, latency);
      usual_below_ = std::min<std::uint64_t>(recent_max_.count() + 1, long_from);
      if (ticks >= long_from) return add_long(latency);
    }
    ++short_[ticks / step_ticks];
  }

  /// The longest since the last call.
  Duration take_recent_max() {
    max_ = std::max(max_, recent_max_);
    usual_below_ = 0;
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
  static constexpr std::uint64_t long_from = 8192;

  [[gnu::noinline]] void add_long(Duration latency) { long_.add(latency); }

  std::uint64_t usual_below_ = 0;  // Such a latency is short, and no record.
  Duration recent_max_{};
  Duration max_{};
  Histogram long_;
  std::array<std::int64_t, long_from / step_ticks> short_{};
};

}  // namespace evictsim::sim
