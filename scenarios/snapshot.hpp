#pragma once

#include <memory>
#include <string>

#include "workloads/traces/trace.hpp"

namespace evictsim::scenarios {

/// The keys of a dump, on its own clock, and then the requests of the trace that follows it, if its path is not empty.
[[nodiscard]] std::unique_ptr<workloads::RequestSource> open_snapshot(const std::string& dump, const std::string& trace,
                                                                      const workloads::TraceOptions& options);

}  // namespace evictsim::scenarios
