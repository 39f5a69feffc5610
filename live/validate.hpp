#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "live/agreement.hpp"
#include "live/identity.hpp"
#include "scenarios/runner.hpp"

namespace evictsim::live {

/// One side of a validation, from the end of the warm-up.
struct Side {
  std::vector<Observation> series;
  Duration worst_stall{};
};

struct Validation {
  Identity server;
  scenarios::Scenario scenario;  ///< As it was simulated.
  Side real, predicted;
  std::vector<Check> checks;
  /// The same checks of the model against itself with another seed for the server: what chance alone does.
  std::vector<Check> chance;
  std::int64_t requests = 0;
  std::vector<std::string> notes;

  [[nodiscard]] bool passes() const { return std::ranges::all_of(checks, &Check::passes); }
};

/// Which of the scenario's claims about the server stand, whatever the binary turns out to be.
struct Insistence {
  bool version = false;
  bool allocator = false;
};

/// Plays the scenario on a real server and in the model. Throws workloads::InputError, before starting anything, for
/// one that a single server on this machine cannot play.
[[nodiscard]] Validation validate(scenarios::Scenario scenario, const std::filesystem::path& binary,
                                  Insistence insists = {}, const scenarios::Progress& progress = {});

}  // namespace evictsim::live
