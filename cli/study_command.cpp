#include "cli/study_command.hpp"

#include "cli/progress.hpp"
#include "cli/report_output.hpp"
#include "cli/scenario_options.hpp"
#include "reports/documents/studies.hpp"
#include "scenarios/studies/workload.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::cli {
namespace {

using scenarios::Laboratory;
using scenarios::Study;

struct Answer {
  reports::Document document;
  bool passes = true;
};

/// Nothing for a shard.
std::optional<Answer> answer_to(const Study& study, Laboratory& laboratory) {
  if (study.kind == "compare") {
    if (const auto comparison = compare(study, laboratory)) {
      const bool passes =
          study.requirements.empty() || std::ranges::any_of(comparison->rows, &scenarios::ComparedRow::passes);
      return Answer{reports::compare_document(study, *comparison), passes};
    }
  } else if (study.kind == "size") {
    if (const auto sizing = find_size(study, laboratory))
      return Answer{reports::size_document(study, *sizing), sizing->rows[sizing->best].maxmemory().has_value()};
  } else if (const auto tuning = tune(study, laboratory)) {
    return Answer{reports::tune_document(study, *tuning), study.requirements.empty() || tuning->chosen.passes()};
  }
  return std::nullopt;
}

int write_part(const Arguments& arguments, const Study& study, const std::string& shard_text) {
  scenarios::StudyPart part{.program = EVICTSIM_VERSION, .study = study};
  part.shard = workloads::blaming("--shard", [&] { return scenarios::parse_shard(shard_text); });
  OutputFile output{arguments, input_files_of(study.scenario)};
  {
    Laboratory laboratory{workload_of(study), progress_line("Simulating"), part.shard};
    (void)answer_to(study, laboratory);
    part.notebook = laboratory.notebook();
  }
  output.write(part_text(part));
  output.commit();
  return exit_done;
}

}  // namespace

Option require_option() {
  return {.name = "--require",
          .value_name = "BOUND",
          .help = "A bound on any metric, in quotes, such as 'hit_rate>=95%' or 'lock.evicted_keys=0'",
          .repeats = true};
}

Option vary_option() {
  return {.name = "--vary",
          .value_name = "NAME=A,B",
          .help = "A row for each value of a setting, of server, or of a family's field, such as product.ttl=1h,2h",
          .repeats = true};
}

Option seeds_option() {
  return {.name = "--seeds", .value_name = "N", .help = "Runs of each row; by default 3, or 5 if they are quick"};
}

std::vector<Option> study_options(const std::vector<Option>& own) {
  const Option shard{.name = "--shard", .value_name = "I/N", .help = "Run part I of N, from 1, and write it for merge"};
  return joined({own, {shard}, report_options(), scenario_options()});
}

Study study_from(const Arguments& arguments, std::string kind) {
  return {.kind = std::move(kind),
          .scenario = scenario_from(arguments),
          .axes = arguments.all("--vary"),
          .requirements = arguments.all("--require"),
          .seeds = arguments.whole_number("--seeds", 1, scenarios::max_seeds),
          .command_line = arguments.command_line};
}

int conduct(const Arguments& arguments, const Study& study, scenarios::Notebook notebook) {
  if (const auto shard = arguments.text("--shard")) return write_part(arguments, study, *shard);
  ReportOutput output{arguments, input_files_of(study.scenario)};
  Answer answer = [&] {
    Laboratory laboratory{workload_of(study), progress_line("Simulating"), std::nullopt, std::move(notebook)};
    return *answer_to(study, laboratory);
  }();
  output.write(std::move(answer.document));
  return answer.passes ? exit_done : exit_check_failed;
}

}  // namespace evictsim::cli
