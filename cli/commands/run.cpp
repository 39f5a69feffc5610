#include "reports/documents/run.hpp"

#include "cli/progress.hpp"
#include "cli/report_output.hpp"
#include "cli/scenario_options.hpp"
#include "cli/study_command.hpp"
#include "reports/documents/study_parts.hpp"

namespace evictsim::cli {
namespace {

/// The HTML report sets the keys that survive beside those that exact LRU would keep.
std::optional<scenarios::Result> yardstick_for(const scenarios::Result& result) {
  if (result.outcome.totals.counters.evicted_keys() == 0 || !result.scenario.can_be_reread()) return std::nullopt;
  scenarios::Scenario scenario = result.scenario;
  scenario.settings.push_back({.name = "maxmemory-policy", .text = "exact-lru"});
  return scenarios::run_workload(scenario, {.fetching = scenarios::Fetching::ahead}, progress_line("Exact LRU"));
}

int run_scenario(const Arguments& arguments) {
  const scenarios::Scenario scenario = scenario_from(arguments);
  const scenarios::Criteria criteria{scenario, arguments.all("--require")};
  ReportOutput output{arguments, input_files_of(scenario)};
  const scenarios::Result result = scenarios::run(scenario, progress_line("Simulating"));
  const auto yardstick = output.format().name == "html" ? yardstick_for(result) : std::nullopt;
  reports::Document document = reports::run_document(result, yardstick ? &*yardstick : nullptr);
  std::vector<scenarios::Measurement> workloads{scenarios::measurement_of(result)};
  for (const scenarios::Result& other : result.alternatives) workloads.push_back(scenarios::measurement_of(other));
  criteria.check_families(workloads.front());
  const bool is_met = reports::add_requirements(document, criteria, workloads);
  output.write(std::move(document));
  return is_met ? exit_done : exit_check_failed;
}

}  // namespace

Command run_command() {
  const Option follow{.name = "--follow",
                      .value_name = "KEY",
                      .help = "Tell one key's story: a recorded key, or FAMILY:RANK with 1 for the hottest"};
  const Option series_start{.name = "--series-start",
                            .value_name = "UNIX_SECONDS",
                            .help = "The time of day at which --format openmetrics starts"};
  return {.name = "run",
          .summary = "Simulate a server under a workload: what happens?",
          .examples = {{"A built-in scenario", "evictsim run zipf"},
                       {"A quick workload, with no file",
                        "evictsim run --keys 500000 --zipf 0.8 --maxmemory 32mb --maxmemory-policy allkeys-lfu"},
                       {"A mass expiry", "evictsim run --keys 200000 --expire-at 30s --duration 1m"}},
          .options = joined({{follow, require_option()}, report_options(), {series_start}, scenario_options()}),
          .run = run_scenario};
}

}  // namespace evictsim::cli
