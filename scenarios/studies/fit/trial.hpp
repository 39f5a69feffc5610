#pragma once

#include <span>

#include "scenarios/scenario.hpp"
#include "scenarios/studies/fit/explanation.hpp"
#include "scenarios/studies/fit/figures.hpp"

namespace evictsim::scenarios::fitting {

/// A workload's settled state in the simulator.
struct Trial {
  Figures figures;
  double expires = 0;
  double table_bytes = 0;
  double overhead_bytes = 0;
};

[[nodiscard]] Scenario limited_to(Scenario server, Bytes maxmemory, std::string_view policy);

/// The policy under which to try smaller sizes: the server's own, unless that is noeviction.
[[nodiscard]] std::string_view evicting_policy(const sim::Config& config);

/// How long a cold server takes to settle and then show its figures, in seconds.
[[nodiscard]] double settling_time(const Explanation& explanation, const Observation& seen, const sim::Config& config);

/// Gives the scenario these workloads, and a duration that is a round number.
void set_workloads(Scenario& scenario, std::span<const Explanation> explanations, double seconds);

/// Samples the scenario down to about `wanted_keys` of its `keys`, or further if its requests are many.
void set_sample(Scenario& scenario, double keys, double wanted_keys, double affordable_requests);

/// A short, sampled run on `server`.
[[nodiscard]] Trial try_out(Scenario server, Explanation explanation, const Observation& seen, double seconds);

}  // namespace evictsim::scenarios::fitting
