#pragma once

#include <cstdint>

#include "scenarios/runner.hpp"

namespace evictsim::scenarios {

/// What the simulator itself needs for each resident key, at most.
inline constexpr Bytes bytes_per_simulated_key{64};

/// Resident keys: a sample needs this many to be within half a point, and up to that many are cheap to simulate whole.
inline constexpr double keys_for_a_fair_sample = 50'000;
inline constexpr double keys_without_sampling = 8e6;

/// The RAM that this process may use.
[[nodiscard]] Bytes machine_memory();

/// Roughly how big one unsampled run is.
struct JobSize {
  double requests = 0;
  double resident_keys = 0;  ///< At their most.
  double resident_bytes = 0;
  double loaded_keys = 0;  ///< Those of a dump, which a server takes in whatever its limit.
};

/// Of the scenario's synthetic families, within its limits on memory and keys.
[[nodiscard]] JobSize synthetic_size(const Scenario& scenario);

/// The most keys that a run of the scenario holds at its sample, given what its files would fill without a limit.
[[nodiscard]] double simulated_keys(const Scenario& scenario, const JobSize& recorded);

/// The CPU time that simulating this many of its requests takes, and for a trace, reading them.
[[nodiscard]] double seconds_for(const Scenario& scenario, double requests);
inline constexpr double most_unasked_seconds = 3600;

/// The largest sampling at which small families of big keys, which cannot be split, still add up to the right memory.
[[nodiscard]] std::int64_t coarsest_sampling(const Scenario& scenario);

/// If the scenario's sample is coarser than that, makes those keys smaller, so that memory still adds up. Their stalls
/// and bursts are then wrong, so this is only for a study's rough runs.
void shrink_unsplittable_keys(Scenario& scenario);

/// Throws workloads::InputError if the scenario's sample is coarser than coarsest_sampling.
void refuse_if_distorted(const Scenario& scenario);

/// Throws workloads::InputError if simulated_keys would not fit in memory.
void refuse_if_too_big(const Scenario& scenario, const JobSize& recorded);

/// Throws workloads::InputError if one run of each of the scenario's workloads would be distorted by its sample, would
/// not fit in memory, or would take hours.
void refuse_unless_feasible(const Scenario& scenario);

/// Nothing says beforehand what a pipe holds, and the start of a file may mislead. This passes progress on, and throws
/// workloads::InputError once the process nears `memory` with more to read, unless the user chose the sample.
[[nodiscard]] Progress watching_memory(const Scenario& scenario, Bytes memory, Progress progress);

/// Throws workloads::InputError if simulating this many requests would take hours, unless the user chose the sample.
void refuse_if_too_long(const Scenario& scenario, double requests);

}  // namespace evictsim::scenarios
