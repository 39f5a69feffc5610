#include "cli/scenario_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "scenarios/fields.hpp"
#include "scenarios/library.hpp"
#include "scenarios/saved_server.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::cli {
namespace {

using scenarios::Scenario;
using workloads::InputError;

/// A flag that is short for --set FIELD=VALUE.
struct FieldFlag {
  std::string_view flag;
  std::string_view value_name;  ///< Empty for a switch, which sets the field to `implied`.
  std::string_view field;
  std::string_view help;
  std::string_view implied = "true";
};

constexpr std::array run_flags{
    FieldFlag{"--duration", "TIME", "duration", "How long to run; by default to the end of the trace, or at least 10m"},
    FieldFlag{"--warmup", "TIME", "warmup", "Leave this much of the start out of the totals"},
    FieldFlag{"--interval", "TIME", "interval", "The time between rows of the series"},
    FieldFlag{"--seed", "N", "seed", "Of every random choice"},
    FieldFlag{"--sample", "SHARE", "sample", "Simulate this share of the keys, at the nearest power of two; 1 is all"},
};

constexpr std::array deployment_flags{
    FieldFlag{"--primaries", "N", "primaries", "A cluster of this many, each with the settings given"},
    FieldFlag{"--replicas", "N", "replication.replicas", "Replicas of each primary"},
    FieldFlag{"--clients", "N", "clients", "Connections to each primary"},
    FieldFlag{"--32-bit", "", "is_32_bit", "A 32-bit build, which without maxmemory stops at 3 GB"},
    FieldFlag{"--host-ram", "SIZE", "host.ram", "The RAM that one node may use"},
    FieldFlag{"--fragmentation", "RATIO", "host.fragmentation", "The RSS over used_memory to assume, by default 1.2"},
    FieldFlag{"--fork-allowance", "SHARE", "host.fork_allowance", "The pages that a save copies, by default 0.25"},
};

constexpr std::array family_flags{
    FieldFlag{"--keys", "N", "keys", "How many keys there are, by default a million"},
    FieldFlag{"--zipf", "EXPONENT", "popularity.zipf", "Their popularity, by default 0.9"},
    FieldFlag{"--uniform", "", "popularity", "All are equally popular", "uniform"},
    FieldFlag{"--rate", "N", "rate", "Reads a second, by default 10,000"},
    FieldFlag{"--key-size", "SIZE", "key_size", "The length of a key"},
    FieldFlag{"--value-size", "SIZE", "value_size", "The length of a value"},
    FieldFlag{"--ttl", "TIME", "ttl", "The TTL of a write"},
    FieldFlag{"--ttl-jitter", "SHARE|TIME", "ttl_jitter", "How far each TTL strays, either way"},
    FieldFlag{"--preload", "", "preload", "Write every key at time zero"},
    FieldFlag{"--expire-at", "TIME", "expire_at", "A mass expiry: preload the keys with this one deadline"},
};

bool is_trace_flag(std::string_view flag) {
  return std::ranges::contains(workloads::trace_flags(), flag.substr(2), &workloads::TraceFlag::name);
}

std::vector<Option> options_of(std::span<const FieldFlag> flags, const std::string& group) {
  std::vector<Option> options;
  for (const FieldFlag& row : flags) {
    options.push_back(
        {.name = std::string{row.flag},
         .value_name = std::string{row.value_name},
         .help = fmt::format("{}{}", row.help, is_trace_flag(row.flag) ? "; also for a trace that has none" : ""),
         .group = group});
  }
  return options;
}

void apply_flag(const Arguments& arguments, const FieldFlag& row, const std::string& prefix, Scenario& scenario) {
  if (const auto value = arguments.text(row.flag))
    scenarios::set_field(scenario, prefix + std::string{row.field}, row.value_name.empty() ? row.implied : *value,
                         std::string{row.flag});
}

void add_trace_flags(const Arguments& arguments, Scenario& scenario) {
  for (const workloads::TraceFlag& row : workloads::trace_flags()) {
    const std::string flag = fmt::format("--{}", row.name);
    for (const std::string& value : arguments.all(flag))
      scenario.trace_flags.push_back({std::string{row.name}, value, flag});
  }
}

Scenario named_scenario(const std::string& name) {
  const auto library = scenarios::library_files();
  const workloads::EmbeddedFile* built_in = workloads::find_file(library, name);
  std::error_code ignored;
  if (built_in != nullptr && !std::filesystem::is_regular_file(name, ignored))
    return scenarios::parse_scenario(built_in->text, name);
  if (name.find_first_of("./") == std::string::npos && name != "-" && !std::filesystem::exists(name, ignored))
    throw InputError{name, "no such file or built-in scenario; " + sim::suggest(name, sim::names_of(library))};
  return scenarios::load_scenario(name);
}

/// The quick flags make a workload of one family, or change a scenario that has only one.
void apply_family_flags(const Arguments& arguments, Scenario& scenario) {
  for (const FieldFlag& row : family_flags) {
    if (!arguments.has(row.flag) || (!scenario.trace.empty() && is_trace_flag(row.flag))) continue;
    if (scenario.families.empty() && !scenario.trace.empty())
      throw InputError{row.flag, "it describes a synthetic workload; change a recorded one with --rewrite"};
    if (scenario.families.empty())
      scenario.families.push_back(
          {.name = "keys", .keys = 1'000'000, .popularity = workloads::Zipf{0.9}, .rate = 10'000});
    const std::string& family = scenario.families.front().name;
    if (scenario.families.size() > 1)
      throw InputError{row.flag, fmt::format("the scenario has several families; name one, as in --set {}.{}=...",
                                             family, row.field)};
    apply_flag(arguments, row, family + '.', scenario);
    if (row.field == "expire_at") scenarios::set_field(scenario, family + ".preload", "true", std::string{row.flag});
  }
}

}  // namespace

std::vector<Option> trace_options() {
  std::vector<Option> options;
  for (const workloads::TraceFlag& row : workloads::trace_flags())
    options.push_back({.name = fmt::format("--{}", row.name),
                       .value_name = std::string{row.value},
                       .help = std::string{row.help},
                       .group = "Reading a trace",
                       .repeats = row.repeats});
  return options;
}

std::vector<Option> scenario_options() {
  std::vector<Option> workload{
      {.name = "SCENARIO", .help = "A scenario file, or a name that `evictsim examples` lists", .names_input = true},
      {.name = "--trace",
       .value_name = "FILE",
       .help = "Replay recorded requests; - is standard input",
       .names_input = true},
      {.name = "--snapshot", .value_name = "FILE", .help = "Start warm, from an RDB dump", .names_input = true},
      {.name = "--set",
       .value_name = "NAME=VALUE",
       .help = "Change a setting or a field, such as product.ttl=2h",
       .repeats = true},
      {.name = "--protect",
       .value_name = "FAMILY",
       .help = "Fail the verdict if this family loses a key or a write",
       .repeats = true},
      threads_option(),
  };
  std::vector<Option> reading = trace_options();
  std::erase_if(
      reading, [](const Option& option) { return std::ranges::contains(family_flags, option.name, &FieldFlag::flag); });
  return joined({workload, options_of(run_flags, "Options"), options_of(family_flags, "A quick workload, with no file"),
                 reading, options_of(deployment_flags, "Deployment"), server_options()});
}

workloads::TraceOptions trace_from(const Arguments& arguments) {
  Scenario scenario;
  add_trace_flags(arguments, scenario);
  return scenarios::trace_options_of(scenario);
}

std::vector<std::string> input_files_of(const Scenario& scenario) { return {scenario.trace, scenario.snapshot}; }

Scenario scenario_from(const Arguments& arguments) {
  Scenario scenario;
  if (const auto name = arguments.text("SCENARIO")) scenario = named_scenario(*name);
  scenario.trace = arguments.text("--trace").value_or(scenario.trace);
  scenario.snapshot = arguments.text("--snapshot").value_or(scenario.snapshot);
  if (arguments.has("--trace") && !scenario.families.empty())
    scenario.notes.emplace_back("The trace's requests run alongside those of the scenario's own families.");
  apply_family_flags(arguments, scenario);
  if (scenario.families.empty() && !scenario.is_recorded() && scenario.name.empty())
    throw InputError{"no workload", "name a scenario (see `evictsim examples`), or give --trace FILE or --keys N"};
  if (scenario.name.empty())
    scenario.name = !scenario.trace.empty()  ? scenario.trace
                    : scenario.is_recorded() ? scenario.snapshot
                                             : "quick workload";

  if (scenario.is_recorded()) add_trace_flags(arguments, scenario);
  for (const Option& option : trace_options())
    if (!scenario.is_recorded() && arguments.has(option.name) &&
        !std::ranges::contains(family_flags, option.name, &FieldFlag::flag))
      throw InputError{option.name, "it applies to a trace; give --trace FILE, or change a family with --set"};
  scenarios::adopt_saved_release(scenario);
  apply_server_options(arguments, scenario);
  for (const FieldFlag& row : run_flags) apply_flag(arguments, row, "", scenario);
  for (const FieldFlag& row : deployment_flags) apply_flag(arguments, row, "", scenario);
  for (const std::string& assignment : arguments.all("--set")) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) throw InputError{"--set", "expected NAME=VALUE, such as product.ttl=2h"};
    scenarios::set_field(scenario, assignment.substr(0, equals), assignment.substr(equals + 1), "--set");
  }
  for (const std::string& family : arguments.all("--protect")) scenario.protect.push_back(family);
  scenario.follow = arguments.text("--follow").value_or("");
  add_preset_notes(scenario);
  scenarios::check(scenario);
  scenarios::adopt_saved_allocator(scenario);
  return scenario;
}

}  // namespace evictsim::cli
