#pragma once

#include "workloads/traces/commands.hpp"
#include "workloads/traces/monitor_line.hpp"
#include "workloads/traces/text_trace.hpp"

namespace evictsim::workloads {

/// Appends the requests that one command stands for. False, with nothing added, if the server would refuse it or its
/// effect cannot be known.
bool add_monitor_command(MonitorLine& line, const RecordedCommand& command, TextChunk& chunk);

}  // namespace evictsim::workloads
