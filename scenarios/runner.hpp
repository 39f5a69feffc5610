#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "scenarios/result.hpp"
#include "scenarios/scenario.hpp"
#include "sim/setup.hpp"
#include "workloads/request_source.hpp"

namespace evictsim::scenarios {

/// Told often, and from one thread at a time, what share of the work is done, if that is known.
using Progress = std::function<void(std::optional<double> share)>;

/// The scenario's requests up to its duration: its trace, families, preloads and bulk loads, in time order.
/// The keys of its snapshot come from next_stored_keys().
[[nodiscard]] std::unique_ptr<workloads::RequestSource> open_requests(const Scenario& scenario);

/// The engine's view of the scenario, but for unix_time_at_zero, which its requests know.
/// Throws workloads::InputError for a setting that the server would refuse.
[[nodiscard]] sim::Setup make_setup(const Scenario& scenario);

/// Runs the scenario, and each of its alternative workloads. A sample that proves too rough gives way to the whole run.
/// Safe to call from several threads at once.
[[nodiscard]] Result run(const Scenario& scenario, const Progress& progress = {});

enum class Fetching : std::uint8_t { in_turn, ahead };

struct RunOptions {
  Fetching fetching = Fetching::in_turn;  ///< Reading ahead takes a second core, which a study has better use for.
  bool measures_sampling_error = false;   ///< Doubles the work of a sampled run.
};

/// Runs the scenario without its alternatives, however big it is.
[[nodiscard]] Result run_workload(const Scenario& scenario, RunOptions options, const Progress& progress = {});

/// Asked at even steps whether a run is worth finishing. It sees what sim::Simulation::so_far() gives, which is all
/// that a run that it cuts short leaves.
using Cutoff = std::function<bool(const Result& so_far)>;

/// Runs scenarios that differ only in their servers, on all cores, reading the requests of the first once for all.
[[nodiscard]] std::vector<Result> run_together(std::span<const Scenario> scenarios, const Progress& progress = {},
                                               const Cutoff& cutoff = {});

}  // namespace evictsim::scenarios
