#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/runner.hpp"
#include "scenarios/studies/fit/figures.hpp"
#include "workloads/dumps/dump_reader.hpp"
#include "workloads/server_files/info.hpp"

// Finds a synthetic workload that explains what a server's files show. docs/fit.md gives the method.
namespace evictsim::scenarios {

enum class FitMethod : std::uint8_t { idle_times, counters, trace };

struct FittedWorkload {
  std::string label;
  fitting::Figures simulated;
  std::vector<double> hit_rates;  ///< Settled, at each of Fit::sizes.
};

struct Fit {
  FitMethod method = FitMethod::counters;
  Scenario scenario;
  fitting::Figures observed;              ///< For a trace, what a replay of it gives.
  double reads = 0;                       ///< Per second.
  std::vector<FittedWorkload> workloads;  ///< The scenario's own, then its alternatives.
  bool agrees = false;                    ///< Whether simulating the first gives what was observed.

  Bytes present_size;        ///< maxmemory, or the memory in use if the server does not evict.
  std::vector<Bytes> sizes;  ///< Ascending, around that.
  std::string_view policy;   ///< Under which they were tried.

  std::vector<fitting::IdlePoint> idle_curve;
  std::string next_measurement;  ///< What would narrow the answer or carry it further, as a sentence.
};

/// A dump that has not been read yet, and the families that it sorts its keys into.
struct FitDump {
  workloads::DumpReader& reader;
  const workloads::Keys& keys;
};

/// From INFO, and from a dump if there is one. `server` has the server's settings.
/// Throws workloads::InputError if the evidence is too thin or contradicts itself.
[[nodiscard]] Fit fit_server(Scenario server, const workloads::InfoHistory& info, std::optional<FitDump> dump,
                             const Progress& progress = {});

/// From the trace of `recorded`; its snapshot, if it has one, gives the sizes of keys that are only read.
[[nodiscard]] Fit fit_trace(Scenario recorded, const Progress& progress = {});

}  // namespace evictsim::scenarios
