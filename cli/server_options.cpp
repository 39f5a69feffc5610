#include <algorithm>
#include <ranges>

#include "cli/scenario_options.hpp"
#include "scenarios/costs.hpp"
#include "scenarios/fields.hpp"
#include "workloads/server_files/config_file.hpp"
#include "workloads/server_files/info.hpp"
#include "workloads/server_files/presets.hpp"

namespace evictsim::cli {
namespace {

constexpr const char* server_group = "Server";

Option setting_option(const sim::Setting& setting) {
  Option option{.name = "--" + std::string{setting.name},
                .value_name = std::array{"N", "SIZE", "yes|no", "POLICY"}[setting.field.index()],
                .help = std::string{setting.help},
                .group = "Settings, as in redis.conf"};
  if (std::holds_alternative<sim::Policy sim::Config::*>(setting.field)) option.choices = choices_from(sim::policies);
  return option;
}

void adopt_build(const workloads::ServerFacts& facts, scenarios::Scenario& scenario) {
  if (facts.version != nullptr && (!facts.version_is_inferred || scenario.server_origin.empty())) {
    scenario.version = facts.version;
    scenario.server_origin = facts.origin;
  }
  if (facts.allocator) {
    scenario.allocator = *facts.allocator;
    scenario.allocator_origin = facts.origin;
  }
  scenario.is_32_bit = facts.is_32_bit.value_or(scenario.is_32_bit);
  scenario.clients = facts.clients.value_or(scenario.clients);
  scenario.replication.replicas = facts.replicas.value_or(scenario.replication.replicas);
  if (facts.startup_memory) scenario.startup_memory = facts.startup_memory;
  if (facts.fragmentation) {
    scenario.evidence.fragmentation = facts.fragmentation;
    scenario.host.fragmentation = std::max(scenario.host.fragmentation, *facts.fragmentation);
  }
  scenario.notes.append_range(facts.notes);
}

}  // namespace

std::vector<Option> server_options() {
  std::vector<Option> options{
      {.name = "--server",
       .value_name = "RELEASE",
       .help = "The release to simulate, by default redis-7.2",
       .choices = choices_from(sim::versions)},
      {.name = "--allocator",
       .value_name = "NAME",
       .help = "What it was built with; Debian's builds use jemalloc-system",
       .choices = std::ranges::to<std::vector<std::string>>(sim::allocator_names)},
      {.name = "--preset",
       .value_name = "NAME[:NODE]",
       .help = "Start from a managed service's defaults",
       .choices = choices_from(workloads::presets())},
      {.name = "--info",
       .value_name = "FILE",
       .help = "Take the release and the settings from a reply to INFO",
       .repeats = true,
       .names_input = true},
      {.name = "--config",
       .value_name = "FILE",
       .help = "Take settings from a redis.conf or the output of CONFIG GET",
       .repeats = true,
       .names_input = true},
      {.name = "--costs",
       .value_name = "FILE",
       .help = "Price work from a table that calibrate wrote",
       .names_input = true},
  };
  for (Option& option : options) option.group = server_group;
  for (const sim::Setting& setting : sim::settings) options.push_back(setting_option(setting));
  return options;
}

void apply_server_options(const Arguments& arguments, scenarios::Scenario& scenario,
                          std::vector<workloads::ServerFacts> files) {
  if (const auto preset = arguments.text("--preset")) scenario.preset = *preset;
  if (arguments.has("--info")) files.push_back(workloads::read_info(arguments.all("--info")).facts);
  for (const std::string& path : arguments.all("--config")) files.push_back(workloads::read_config(path).facts);
  for (const workloads::ServerFacts& facts : files) adopt_build(facts, scenario);
  for (const std::string name : {"server", "allocator"})
    if (const auto value = arguments.text("--" + name)) scenarios::set_field(scenario, name, *value, "--" + name);

  for (const workloads::ServerFacts& facts : files)
    for (const auto& stated : facts.settings_for(*scenario.version))
      scenario.settings.push_back({stated.name, stated.value, stated.origin});
  for (const sim::Setting& setting : sim::settings) {
    const std::string flag = "--" + std::string{setting.name};
    if (const auto value = arguments.text(flag)) scenarios::set_field(scenario, setting.name, *value, flag);
  }
  if (const auto path = arguments.text("--costs")) scenario.costs = scenarios::load_costs(*path).costs;
}

void add_preset_notes(scenarios::Scenario& scenario) {
  if (scenario.preset.empty()) return;
  const std::vector<std::string> notes = workloads::find_preset(scenario.preset).facts.notes;
  scenario.notes.insert_range(scenario.notes.begin(), notes);
}

}  // namespace evictsim::cli
