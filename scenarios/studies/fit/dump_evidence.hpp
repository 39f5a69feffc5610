#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "scenarios/studies/fit/idle_times.hpp"

namespace evictsim::scenarios::fitting {

/// What a dump's idle times say, beside the rates of INFO.
struct DumpEvidence {
  std::vector<Explanation> explanations;  ///< The likeliest first; none if no steady traffic gives those idle times.
  std::vector<IdlePoint> curve;
  std::vector<std::string> caveats;
  std::string next_measurement;  ///< Empty if the dump leaves nothing open at the present size or below.
};

struct GroupedDump {
  std::span<const KeyGroup> groups;
  std::optional<Duration> saved_at;  ///< A Unix time.
};

/// Fits the idle times under each reading of INFO's counters, and each load, that they could have arisen from.
[[nodiscard]] DumpEvidence weigh_dump(const GroupedDump& dump, const workloads::InfoHistory& info,
                                      const sim::Config& config, const sim::MemoryModel& model);

}  // namespace evictsim::scenarios::fitting
