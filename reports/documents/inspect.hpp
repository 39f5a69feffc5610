#pragma once

#include <span>
#include <string>

#include "reports/document.hpp"
#include "scenarios/scenario.hpp"
#include "workloads/dumps/dump_statistics.hpp"
#include "workloads/server_files/config_file.hpp"
#include "workloads/server_files/info.hpp"
#include "workloads/traces/trace_statistics.hpp"

// In each, `server` is the server that the file and the flags describe, named after the file.
namespace evictsim::reports {

[[nodiscard]] Document dump_document(const workloads::DumpStatistics& dump, std::span<const std::string> family_names,
                                     const scenarios::Scenario& server, bool shows_keys);

[[nodiscard]] Document info_document(const workloads::InfoHistory& info, const scenarios::Scenario& server);

[[nodiscard]] Document config_document(const workloads::ConfigFile& file, const scenarios::Scenario& server);

[[nodiscard]] Document trace_document(const workloads::TraceStatistics& trace, std::string_view format,
                                      const std::string& name);

}  // namespace evictsim::reports
