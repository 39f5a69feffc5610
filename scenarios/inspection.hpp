#pragma once

#include <functional>
#include <span>
#include <vector>

#include "scenarios/finding.hpp"
#include "scenarios/scenario.hpp"
#include "workloads/dumps/dump_statistics.hpp"
#include "workloads/server_files/info.hpp"

// What a server's files show without running anything.
namespace evictsim::scenarios {

/// The server's own first. If nothing has set it, the memory that the dump reports may point to another.
[[nodiscard]] std::vector<sim::Allocator> possible_allocators(const workloads::DumpReader& dump,
                                                              const Scenario& server);

/// Measures a dump as `server` would hold it, and settles its allocator.
[[nodiscard]] workloads::DumpStatistics inspect_dump(
    workloads::DumpReader& dump, Scenario& server,
    const std::function<void(std::span<const sim::StoredKey>)>& on_batch);

/// What is risky, the worst first.
[[nodiscard]] std::vector<Finding> dump_findings(const workloads::DumpStatistics& dump, const Scenario& server);
[[nodiscard]] std::vector<Finding> info_findings(const workloads::InfoHistory& info, const Scenario& server);

}  // namespace evictsim::scenarios
