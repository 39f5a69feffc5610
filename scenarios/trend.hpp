#pragma once

#include "scenarios/human.hpp"
#include "scenarios/result.hpp"

namespace evictsim::scenarios {

/// How fast a gauge moved, per second, in the third and the last quarter of a run.
struct Trend {
  double earlier = 0;
  double late = 0;

  /// A cache that is still filling slows down; a leak does not.
  [[nodiscard]] bool is_steady() const { return earlier * late > 0 && late / earlier >= 0.9; }
};

template <class Gauge>
[[nodiscard]] Trend trend_of(const Result& result, Gauge sim::Gauges::* gauge) {
  const std::vector<sim::Reading>& series = result.outcome.series;
  const std::size_t quarter = series.size() / 4;
  if (quarter == 0) return {};
  const auto pace_up_to = [&](std::size_t last) {
    const sim::Reading& first = series[last - quarter];
    return Quantity{series[last].gauges.*gauge - first.gauges.*gauge}.value /
           to_seconds(series[last].time - first.time);
  };
  return {pace_up_to(series.size() - 1 - quarter), pace_up_to(series.size() - 1)};
}

/// The trend of the data's bytes if they grew all through the second half, and at the end fast enough to add a
/// twentieth to used memory in another run as long. Otherwise none.
[[nodiscard]] inline Trend growth_of(const Result& result) {
  const Trend growth = trend_of(result, &sim::Gauges::data_bytes);
  const double least = 0.05 * Quantity{result.outcome.totals.gauges.used_memory()}.value / to_seconds(result.duration);
  return growth.earlier >= least && growth.late >= least ? growth : Trend{};
}

}  // namespace evictsim::scenarios
