#pragma once

#include <vector>

#include "scenarios/runner.hpp"
#include "scenarios/studies/measurement.hpp"
#include "scenarios/studies/requirement.hpp"

namespace evictsim::scenarios {

/// A run that is ready to be made.
struct Job {
  Scenario scenario;
  bool measures_sampling_error = false;
  double simulated_keys = 0;             ///< At their most, roughly.
  const Criteria* until_lost = nullptr;  ///< See StudyTrial.
};

/// Runs jobs on all cores, as many at once as fit in half of the machine's memory. Those with the same requests share
/// a pass over them. Gives their measurements in the same order.
[[nodiscard]] std::vector<Measurement> run_jobs(const std::vector<Job>& jobs, const Progress& progress);

}  // namespace evictsim::scenarios
