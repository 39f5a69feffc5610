#pragma once

#include <span>
#include <vector>

#include "scenarios/studies/fit/explanation.hpp"
#include "scenarios/studies/fit/figures.hpp"
#include "scenarios/studies/fit/key_groups.hpp"

namespace evictsim::scenarios::fitting {

struct IdleFit {
  Explanation explanation;
  /// The extremes that the idle times allow, if they are too few or too short to give one answer at small sizes.
  std::vector<Explanation> extremes;
  std::vector<IdlePoint> curve;
  double score = 0;      ///< As RateSolution's.
  double worst_gap = 0;  ///< Between the observed and the fitted curve, as a share of the keys.
};

/// Finds how many keys of each group are asked for at which rate. A key that is asked for at rate r has been idle for t
/// with density r exp(-r t), so the idle times are a sum of exponentials, whose weights a least-squares fit recovers.
/// The request rate pins the curve's start, and the miss rate its end, which eviction hides.
[[nodiscard]] IdleFit fit_idle_times(std::span<const KeyGroup> groups, const Observation& seen,
                                     const TrafficSplit& split, const sim::Config& config,
                                     const sim::MemoryModel& model);

}  // namespace evictsim::scenarios::fitting
