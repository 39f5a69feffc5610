#include "scenarios/saved_server.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "scenarios/inspection.hpp"
#include "workloads/server_files/text_lines.hpp"
#include "workloads/traces/trace_writer.hpp"

namespace evictsim::scenarios {
namespace {

/// Empty unless the scenario's trace is a converted one that holds a dump.
std::string stored_server_text(const Scenario& scenario) {
  if (!std::filesystem::is_regular_file(scenario.trace)) return "";
  workloads::InputFile file{scenario.trace};
  return workloads::server_of_converted_trace(file);
}

}  // namespace

void adopt_saved_release(Scenario& scenario) {
  if (!scenario.server_origin.empty()) return;
  const bool has_dump = std::filesystem::is_regular_file(scenario.snapshot);
  const sim::Version* version = has_dump ? workloads::RdbReader{workloads::InputFile{scenario.snapshot}}.facts().version
                                         : sim::find_version(workloads::Directive{stored_server_text(scenario)}.name);
  if (version == nullptr) return;
  scenario.version = version;
  scenario.server_origin = has_dump ? scenario.snapshot : scenario.trace;
}

void adopt_saved_allocator(Scenario& scenario) {
  if (!scenario.allocator_origin.empty()) return;
  if (std::filesystem::is_regular_file(scenario.snapshot)) {
    workloads::Keys keys;
    workloads::DumpReader dump{workloads::InputFile{scenario.snapshot}, keys, workloads::KeyIdentities::unwanted};
    if (possible_allocators(dump, scenario).size() > 1) (void)inspect_dump(dump, scenario, [](auto /*keys*/) {});
    return;
  }
  const std::string text = stored_server_text(scenario);
  const auto [release, allocator] = workloads::Directive{text};
  const auto* name = std::ranges::find(sim::allocator_names, allocator);
  if (release != scenario.version->name || name == sim::allocator_names.end()) return;
  scenario.allocator = static_cast<sim::Allocator>(name - sim::allocator_names.begin());
  scenario.allocator_origin = scenario.trace;
}

std::string saved_server_text(const Scenario& scenario) {
  if (!scenario.is_recorded() || scenario.server_origin.empty()) return "";
  return fmt::format("{} {}", scenario.version->name, name_of(scenario.allocator));
}

}  // namespace evictsim::scenarios
