#include "reports/documents/fit.hpp"

#include <fmt/format.h>

#include "cli/parse.hpp"
#include "cli/progress.hpp"
#include "cli/report_output.hpp"
#include "cli/scenario_options.hpp"
#include "scenarios/fields.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::cli {
namespace {

using scenarios::Fit;

Fit fit_from_info(const Arguments& arguments, const workloads::InfoHistory& info) {
  workloads::Keys keys{trace_from(arguments).patterns};
  std::optional<workloads::DumpReader> reader;
  std::optional<scenarios::FitDump> dump;
  if (const auto path = arguments.text("--snapshot"))
    dump.emplace(reader.emplace(workloads::InputFile{*path}, keys, workloads::KeyIdentities::unwanted), keys);
  scenarios::Scenario server;
  apply_server_options(arguments, server, {info.facts});
  add_preset_notes(server);
  return scenarios::fit_server(std::move(server), info, dump, progress_line("Fitting"));
}

Fit fit_from_trace(const Arguments& arguments, const std::vector<workloads::ServerFacts>& facts) {
  scenarios::Scenario recorded = scenario_from(arguments);
  if (!facts.empty()) {
    recorded.settings.clear();
    recorded.notes.clear();
    apply_server_options(arguments, recorded, facts);
    add_preset_notes(recorded);
  }
  return scenarios::fit_trace(std::move(recorded), progress_line("Fitting"));
}

/// Takes the evidence that reaches furthest: a dump's idle times, else a trace that fills the node, else INFO's range.
Fit best_fit(Arguments arguments) {
  if (!arguments.has("--info") && !arguments.has("--trace"))
    throw workloads::InputError{
        "fit", arguments.has("--snapshot")
                   ? "a dump holds no rates; add two replies to `INFO all`, with --info FIRST --info SECOND"
                   : "give --info, best twice and with --snapshot, or --trace"};
  if (!arguments.has("--info")) return fit_from_trace(arguments, {});
  const workloads::InfoHistory info = workloads::read_info(arguments.all("--info"));
  arguments.values.erase("--info");  // A pipe cannot be read again.
  if (!arguments.has("--trace")) return fit_from_info(arguments, info);

  std::optional<Fit> from_info;
  std::string why_not_info = "it cannot tell workloads apart";
  try {
    from_info = fit_from_info(arguments, info);
  } catch (const workloads::InputError& error) {
    why_not_info = error.what();
  }
  if (from_info && from_info->method == scenarios::FitMethod::idle_times && from_info->agrees) {
    from_info->scenario.notes.emplace_back("The dump's idle times cover the whole node, so the trace was not needed.");
    return std::move(*from_info);
  }
  Fit from_trace = fit_from_trace(arguments, {info.facts});
  const std::optional<Bytes>& reach = from_trace.scenario.evidence.largest_maxmemory;
  if (from_info && reach && *reach < from_info->present_size / 2) {
    from_info->scenario.notes.push_back(
        fmt::format("The trace fills only {}, under half of the node, so it was not used.", reports::human(*reach)));
    return std::move(*from_info);
  }
  from_trace.scenario.notes.push_back(fmt::format("INFO gave the settings only: {}.", why_not_info));
  return from_trace;
}

int run_fit(const Arguments& arguments) {
  const std::string path = *arguments.text("--output");
  if (path == "-")
    throw workloads::InputError{"-o", "the report goes to standard output; name a file for the scenario"};
  OutputFile file{arguments};
  ReportOutput report = ReportOutput::printed(arguments);
  Fit fit = best_fit(arguments);
  fit.scenario.name = path;
  file.write(scenarios::scenario_text(fit.scenario));
  reports::Document document = reports::fit_document(fit, path);
  document.command = fmt::format("{} -o {}", arguments.command_line, shell_word(path));
  report.write(std::move(document));
  file.commit();
  return fit.agrees ? exit_done : exit_check_failed;
}

}  // namespace

Command fit_command() {
  const std::vector<Option> own{
      {.name = "--snapshot",
       .value_name = "FILE",
       .help = "A dump from between the INFO replies, best saved under LRU",
       .names_input = true},
      {.name = "--trace", .value_name = "FILE", .help = "Recorded requests; - is standard input", .names_input = true},
      required(output_option("Where to write the scenario", "SCENARIO")),
      threads_option()};
  return {.name = "fit",
          .summary = "Write a scenario from INFO, a dump or a trace: which workload explains my server?",
          .examples = {{"Can this node shrink?",
                        "evictsim fit --info info-1.txt --info info-2.txt --snapshot dump.rdb -o node.json"},
                       {"With no dump, the answer is a range",
                        "evictsim fit --info info-1.txt --info info-2.txt -o node.json"}},
          .options = joined({own, format_options(), trace_options(), server_options()}),
          .run = run_fit};
}

}  // namespace evictsim::cli
