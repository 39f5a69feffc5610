#pragma once

#include <string_view>
#include <vector>

#include "sim/setup.hpp"

namespace evictsim::live {

/// A server's keys at time zero and what then happens to it, chosen to stress a few units of work.
struct Experiment {
  sim::Setup setup;
  std::vector<sim::StoredKey> keys;
  std::vector<sim::Request> requests;
  Instant start;  ///< Work before this only sets the scene.
  Instant end = time_zero + 2s;
};

struct ExperimentRecipe {
  std::string_view name;
  /// Fills in an experiment whose setup has the server's defaults.
  void (*prepare)(Experiment&);
};

/// Between them they tell every unit in sim::work_units from every other.
[[nodiscard]] std::vector<ExperimentRecipe> experiment_recipes();

}  // namespace evictsim::live
