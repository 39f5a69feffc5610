#include "cli/study_command.hpp"

namespace evictsim::cli {
namespace {

int run_sizing(const Arguments& arguments) {
  scenarios::Study study = study_from(arguments, "size");
  study.growth = arguments.number("--growth", 0.01, 1000).value_or(1);
  if (arguments.has("--each-policy")) study.axes.push_back(policy_axis(study.scenario));
  return conduct(arguments, study);
}

}  // namespace

Command size_command() {
  Option require = require_option();
  require.required = true;
  const Option each_policy{.name = "--each-policy", .help = "An answer for every policy"};
  const Option growth{
      .name = "--growth", .value_name = "FACTOR", .help = "Size for this many times the keys and the traffic"};
  return {.name = "size",
          .summary = "Find the smallest maxmemory that meets your requirements",
          .examples = {{"For a hit rate", "evictsim size zipf --require 'hit_rate>=0.7'"},
                       {"For each policy, with room for half as much again",
                        "evictsim size zipf --require 'hit_rate>=0.7' --each-policy --growth 1.5"}},
          .options = study_options({require, each_policy, vary_option(), growth}),
          .run = run_sizing};
}

}  // namespace evictsim::cli
