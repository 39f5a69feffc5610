#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/scenario.hpp"
#include "sim/outcome.hpp"
#include "sim/setup.hpp"

namespace evictsim::scenarios {

/// The RAM that one node needs under the scenario's `host` assumptions. It is no prediction of RSS.
struct HostSizing {
  Bytes peak_used_memory;  ///< Of the fullest node.
  Bytes needed;
  std::optional<bool> fits;  ///< If the scenario gives the host's RAM.
};

/// Half the width of the 95% interval that sampling puts around a metric, as a share of it.
struct SamplingMargin {
  std::string_view metric;
  double share = 0;
};

/// One run of one scenario.
struct Result {
  Scenario scenario;
  sim::Setup setup;      ///< As simulated: `config` holds the settings at time zero, `sampling` the share of keys.
  sim::Outcome outcome;  ///< `families` is as long as `family_names`.
  std::vector<std::string> family_names;
  Duration duration{};
  std::int64_t requests = 0;  ///< Simulated, without fills.
  bool is_cut_short = false;  ///< See Cutoff.

  /// When the warm-up ended, and the hit rate from then on. If the run never settled, that of its last quarter.
  std::optional<Instant> settled_at;
  double settled_hit_rate = 0;

  /// Half the width of the 95% interval that sampling puts around the hit rate; zero without sampling.
  double sampling_error = 0;
  std::vector<SamplingMargin> sampling_margins;  ///< Of evictions, expiries and dead bytes, if the sample has any.

  HostSizing host;
  std::vector<Result> alternatives;  ///< A run of each of the scenario's other fitted workloads.
  std::vector<std::string> notes;    ///< What was assumed, guessed or left out, as sentences.
};

}  // namespace evictsim::scenarios
