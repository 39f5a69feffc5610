#include "reports/documents/validate.hpp"

#include "cli/binary_option.hpp"
#include "cli/progress.hpp"
#include "cli/report_output.hpp"
#include "cli/scenario_options.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::cli {
namespace {

/// A setting that the default release lacks is no mistake if the binary has it.
scenarios::Scenario scenario_for_binary(Arguments arguments) {
  try {
    return scenario_from(arguments);
  } catch (const workloads::InputError&) {
    if (arguments.has("--server")) throw;
  }
  arguments.values["--server"] = {std::string{live::identify(*arguments.text("--binary")).version->name}};
  return scenario_from(arguments);
}

int validate_scenario(const Arguments& arguments) {
  const scenarios::Scenario scenario = scenario_for_binary(arguments);
  ReportOutput output{arguments, input_files_of(scenario)};
  const live::Validation validation = live::validate(
      scenario, *arguments.text("--binary"),
      {.version = arguments.has("--server"), .allocator = arguments.has("--allocator")}, progress_line("Replaying"));
  output.write(reports::validate_document(validation));
  return validation.passes() ? exit_done : exit_check_failed;
}

}  // namespace

Command validate_command() {
  return {
      .name = "validate",
      .summary = "Replay a workload on a throw-away real server: does it agree?",
      .examples = {{"A built-in scenario, on the server in Debian's redis-tools",
                    "evictsim validate zipf --binary redis-check-rdb"},
                   {"Another policy, for less time",
                    "evictsim validate zipf --binary redis-check-rdb --maxmemory-policy allkeys-lfu --duration 1m"}},
      .options = joined({{binary_option()}, report_options(), scenario_options()}),
      .run = validate_scenario};
}

}  // namespace evictsim::cli
