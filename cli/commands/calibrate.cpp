#include "live/calibrate.hpp"

#include "cli/binary_option.hpp"
#include "cli/progress.hpp"
#include "cli/report_output.hpp"
#include "reports/documents/calibrate.hpp"

namespace evictsim::cli {
namespace {

int calibrate_server(const Arguments& arguments) {
  const std::string path = *arguments.text("--output");
  OutputFile table{arguments};
  ReportOutput report = ReportOutput::printed(arguments);
  const live::Identity server = live::identify(*arguments.text("--binary"));
  const scenarios::CostFile costs = live::calibrate(server, progress_line("Calibrating"));
  table.write(scenarios::costs_text(costs));
  table.commit();
  if (path != "-") report.write(reports::calibrate_document(costs, server.release, path));
  return exit_done;
}

}  // namespace

Command calibrate_command() {
  const Option output = required(output_option("The cost table to write, for --costs", "COSTS"));
  return {.name = "calibrate",
          .summary = "Time a real server: what does work cost on this hardware?",
          .examples = {{"Measure this machine, in under a minute",
                        "evictsim calibrate --binary redis-check-rdb -o costs.json"},
                       {"Then price a run with it", "evictsim run mass-expiry --costs costs.json"}},
          .options = joined({{binary_option(), output}, format_options()}),
          .run = calibrate_server};
}

}  // namespace evictsim::cli
