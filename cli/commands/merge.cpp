#include "cli/report_output.hpp"
#include "cli/study_command.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::cli {
namespace {

int run_merge(const Arguments& arguments) {
  const std::vector<std::string> paths = arguments.all("PART");
  scenarios::StudyPart whole = scenarios::merge_parts(paths);
  if (whole.program != EVICTSIM_VERSION)
    throw workloads::InputError{paths.front(), "another release of evictsim ran it; merge with " + whole.program};
  return conduct(arguments, whole.study, std::move(whole.notebook));
}

}  // namespace

Command merge_command() {
  const Option parts{.name = "PART",
                     .help = "Every file that --shard wrote, in any order",
                     .repeats = true,
                     .required = true,
                     .names_input = true};
  return {.name = "merge",
          .summary = "Join the parts of a study that was run with --shard",
          .examples = {{"A study in two parts",
                        "evictsim compare zipf --shard 1/2 -o 1.json && evictsim compare zipf --shard 2/2 -o 2.json && "
                        "evictsim merge 1.json 2.json"}},
          .options = joined({{parts}, report_options()}),
          .run = run_merge};
}

}  // namespace evictsim::cli
