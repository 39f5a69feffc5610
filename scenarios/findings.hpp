#pragma once

#include <optional>
#include <vector>

#include "scenarios/finding.hpp"
#include "scenarios/result.hpp"

namespace evictsim::scenarios {

/// What is known of a server without running anything.
struct ServerFacts {
  sim::Config config;
  std::optional<Bytes> used_memory;
  std::optional<std::int64_t> keys;
  std::optional<std::int64_t> expires;
  std::optional<double> fragmentation;  ///< INFO's mem_fragmentation_ratio.
  std::optional<bool> activedefrag;
};

[[nodiscard]] std::vector<Finding> worst_first(std::vector<Finding> found);

/// What is risky in the settings, and in whichever other facts are known. The worst comes first.
[[nodiscard]] std::vector<Finding> findings_of(const ServerFacts& facts);

/// What an expert would notice in a run, the worst first. A healthy run has none.
[[nodiscard]] std::vector<Finding> findings_of(const Result& result);

}  // namespace evictsim::scenarios
