#pragma once

#include <cstdint>

#include "scenarios/runner.hpp"

namespace evictsim::scenarios {

/// What the simulator itself needs for each resident key, at most.
inline constexpr Bytes bytes_per_simulated_key{64};

/// The RAM that this process may use.
[[nodiscard]] Bytes machine_memory();

/// Roughly how big one unsampled run of a scenario's synthetic families is.
struct JobSize {
  double requests = 0;
  double resident_keys = 0;  ///< At their most.
  double resident_bytes = 0;
};

[[nodiscard]] JobSize synthetic_size(const Scenario& scenario);

/// The largest sampling at which small families of big keys, which cannot be split, still add up to the right memory.
[[nodiscard]] std::int64_t coarsest_sampling(const Scenario& scenario);

/// Throws workloads::InputError if the scenario's sample is coarser than that.
void refuse_if_distorted(const Scenario& scenario);

/// Throws workloads::InputError if a run would not fit in memory.
void refuse_if_too_big(const Scenario& scenario);

/// Nothing says beforehand how many keys a trace or a dump holds. This passes progress on, and throws
/// workloads::InputError once the process nears `memory` with more to read, unless the user chose the sample.
[[nodiscard]] Progress watching_memory(const Scenario& scenario, Bytes memory, Progress progress);

/// Throws workloads::InputError if simulating this many requests would take hours, unless the user chose the sample.
void refuse_if_too_long(const Scenario& scenario, double requests);

}  // namespace evictsim::scenarios
